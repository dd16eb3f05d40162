#include "import/text_lines.h"

#include "base/text.h"
#include "os/file.h"

enum { END_OF_TEXT = -1, END_OF_DOS_TEXT = 0x1a, REPLACEMENT = 0xfffd };

enum text_encoding text_encoding_of(struct cursor head) {
    struct cursor start = head;
    uint16_t mark = cursor_u16(&start);
    if (mark == 0xfeff || mark == 0xfffe)
        return mark == 0xfeff ? TEXT_UTF16_LITTLE : TEXT_UTF16_BIG;
    size_t size = MIN_OF(head.left, (size_t)512), zeros[2] = {0};
    for (size_t i = 0; i < size; i++)
        zeros[i % 2] += !cursor_u8(&head);
    if (!zeros[0] && !zeros[1])
        return TEXT_UTF8;
    /* Without a mark, UTF-16 shows in the zero half of each ASCII character. */
    if ((zeros[0] && zeros[1]) || zeros[0] + zeros[1] < size / 4)
        return TEXT_NONE;
    return zeros[1] ? TEXT_UTF16_LITTLE : TEXT_UTF16_BIG;
}

static void refill(struct text_lines *lines) {
    bool has_more = !feof(lines->file) && !ferror(lines->file);
    size_t size = has_more ? fread(lines->block, 1, sizeof lines->block, lines->file) : 0;
    lines->unread = cursor_over(lines->block, size);
}

void text_lines_begin(struct text_lines *lines, FILE *file) {
    *lines = (struct text_lines){.file = file};
    file_seek(file, 0);
    refill(lines);
    lines->encoding = text_encoding_of(lines->unread);
}

static int next_unit(struct text_lines *lines) {
    if (!lines->unread.left)
        refill(lines);
    int unit =
        lines->encoding <= TEXT_UTF8 ? cursor_u8(&lines->unread) : cursor_u16(&lines->unread);
    if (lines->unread.failed)
        return END_OF_TEXT;
    return lines->encoding == TEXT_UTF16_BIG ? __builtin_bswap16((uint16_t)unit) : unit;
}

static void append_utf8(struct buffer *line, uint32_t code_point) {
    static const uint8_t leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    int more = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    vec_push(line, (uint8_t)(leads[more] | code_point >> 6 * more));
    while (more-- > 0)
        vec_push(line, (uint8_t)(0x80 | (code_point >> 6 * more & 0x3f)));
}

/* `high` carries the first half of a surrogate pair to the next call. */
static void append_utf16(struct buffer *line, uint32_t unit, uint32_t *high) {
    bool is_high = unit >> 10 == 0x36, is_low = unit >> 10 == 0x37;
    if (*high)
        append_utf8(line,
                    is_low ? 0x10000 + ((*high & 0x3ff) << 10 | (unit & 0x3ff)) : REPLACEMENT);
    if (!is_high && !(is_low && *high))
        append_utf8(line, is_low ? REPLACEMENT : unit);
    *high = is_high ? unit : 0;
}

/* Files that were joined have a mark at the start of each. */
static void drop_marks(struct buffer *line) {
    size_t marks = 0;
    for (size_t size; marks < line->count &&
                      (size = utf8_mark_length(line->items + marks, line->count - marks));)
        marks += size;
    vec_remove(line, 0, marks);
    if (line->count == 1 && line->items[0] == END_OF_DOS_TEXT)
        line->count = 0;
}

bool text_lines_next(struct text_lines *lines) {
    int unit = next_unit(lines);
    if (unit == '\n' && lines->after_return)
        unit = next_unit(lines);
    if (unit == END_OF_TEXT)
        return false;
    lines->line.count = 0;
    lines->number++;
    for (uint32_t high = 0; unit != END_OF_TEXT && unit != '\n' && unit != '\r';
         unit = next_unit(lines)) {
        if (lines->encoding <= TEXT_UTF8)
            vec_push(&lines->line, (uint8_t)unit);
        else
            append_utf16(&lines->line, (uint32_t)unit, &high);
    }
    lines->after_return = unit == '\r';
    drop_marks(&lines->line);
    return true;
}
