#include "import/capture/frames.h"

#include "import/text_lines.h"
#include "os/file.h"

#include <ctype.h>
#include <errno.h>
#include <zlib.h>

enum {
    TEXT_MARK_SIZE = sizeof PERCH_TEXT_MARK - 1,
    BINARY_MARK_SIZE = sizeof PERCH_BINARY_MARK - 1,
    FRAME_SIZE_LIMIT = (FRAME_WORD_LIMIT + 2) * 4,
    BLOCK_SIZE = 1 << 16,
};

struct search {
    frame_visitor *visit; /* or NULL, to count only */
    void *context;
    uint64_t found;
};

/* Steps over a frame, if one is next. */
static bool take_frame(struct search *search, struct cursor *bytes) {
    struct cursor rest = *bytes;
    uint32_t first = cursor_u32(&rest);
    struct capture_frame frame = {
        .type = (uint8_t)first,
        .count = first >> PERCH_WORDS_SHIFT & 15,
        .version = first >> PERCH_VERSION_SHIFT & 15,
        .sequence = (uint16_t)(first >> PERCH_SEQUENCE_SHIFT),
    };
    for (size_t i = 0; i < frame.count; i++)
        frame.words[i] = cursor_u32(&rest);
    frame.checksum = cursor_u32(&rest);
    if (rest.failed || !frame.version ||
        frame.checksum != crc32(0, bytes->next, 4 + 4 * frame.count))
        return false;
    *bytes = rest;
    search->found++;
    if (search->visit)
        search->visit(search->context, &frame);
    return true;
}

/* Steps over `mark` if it is next, and else over one byte. */
static bool take_mark(struct cursor *bytes, const char *mark, size_t size) {
    bool is_mark = bytes->left >= size && !memcmp(bytes->next, mark, size);
    cursor_bytes(bytes, is_mark ? size : 1);
    return is_mark;
}

/* Gives back the last `keep` bytes or fewer, in which a frame may begin that has yet to end. */
static struct cursor search_binary(struct search *search, struct cursor bytes, size_t keep) {
    while (bytes.left > keep)
        if (take_mark(&bytes, PERCH_BINARY_MARK, BINARY_MARK_SIZE))
            take_frame(search, &bytes);
    return bytes;
}

static unsigned digit_value(int digit) {
    return isdigit(digit) ? digit - '0' : tolower(digit) - 'a' + 10;
}

static void take_hex_frame(struct search *search, struct cursor text) {
    uint8_t bytes[FRAME_SIZE_LIMIT];
    size_t size = 0;
    while (size < sizeof bytes) {
        int high = cursor_u8(&text), low = cursor_u8(&text);
        if (!isxdigit(high) || !isxdigit(low))
            break;
        bytes[size++] = (uint8_t)(digit_value(high) << 4 | digit_value(low));
    }
    struct cursor frame = cursor_over(bytes, size);
    take_frame(search, &frame);
}

static void search_text(struct search *search, struct cursor text) {
    while (text.left)
        if (take_mark(&text, PERCH_TEXT_MARK, TEXT_MARK_SIZE))
            take_hex_frame(search, text);
}

bool capture_frames_are_in(struct cursor head) {
    struct search search = {0};
    search_binary(&search, head, 0);
    /* Without its zeros, ASCII in UTF-16 is ASCII. */
    struct buffer text = {0};
    while (head.left) {
        uint8_t byte = cursor_u8(&head);
        if (byte)
            vec_push(&text, byte);
    }
    search_text(&search, cursor_over(text.items, text.count));
    vec_free(&text);
    return search.found > 0;
}

static void search_binary_file(struct search *search, FILE *input) {
    uint8_t *block = xmalloc(BLOCK_SIZE);
    for (size_t kept = 0; !feof(input) && !ferror(input);) {
        size_t size = kept + fread(block + kept, 1, BLOCK_SIZE - kept, input);
        size_t keep = size == BLOCK_SIZE ? BINARY_MARK_SIZE + FRAME_SIZE_LIMIT : 0;
        kept = search_binary(search, cursor_over(block, size), keep).left;
        memmove(block, block + size - kept, kept);
    }
    free(block);
}

static void search_text_file(struct search *search, FILE *input) {
    struct text_lines lines;
    for (text_lines_begin(&lines, input); text_lines_next(&lines);)
        search_text(search, cursor_over(lines.line.items, lines.line.count));
    vec_free(&lines.line);
}

bool capture_frames_visit(FILE *input, frame_visitor *visit, void *context, struct error *error) {
    struct search search = {visit, context, 0};
    if (file_seek(input, 0))
        search_binary_file(&search, input);
    if (!search.found && !ferror(input))
        search_text_file(&search, input);
    return !ferror(input) || error_system(error, errno, "cannot read it");
}
