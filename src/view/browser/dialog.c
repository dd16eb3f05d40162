#include "view/browser/dialog.h"

#include "base/text.h"
#include "view/browser/scroll.h"
#include "view/escape.h"

#include <limits.h>

enum { FRAMED_ROWS = 4, LEAST_LIST_ROWS = 5, LONGEST_ANSWER = 1000 };

static char *printable(const char *text) {
    struct buffer result = {0};
    buffer_append_printable(&result, text);
    return buffer_text(&result);
}

int drawn_width(const char *text) {
    char *shown = printable(text);
    size_t width = text_width(shown);
    free(shown);
    return (int)MIN_OF(width, INT_MAX / 2);
}

void put_fitted(struct screen *screen, struct place *place, int width, enum ink ink,
                const char *text) {
    char *shown = printable(text);
    struct buffer fitted = {0};
    append_fitted(&fitted, shown, (size_t)MAX_OF(width, 0));
    screen_put(screen, place, width, ink, buffer_text(&fitted));
    vec_free(&fitted);
    free(shown);
}

static void put_corner(const struct frame *frame, struct place place, enum ink ink,
                       const char *text) {
    int column = frame->size.columns - drawn_width(text) - 1;
    if (column <= place.column)
        return;
    place.column = column;
    screen_put(frame->screen, &place, frame->size.columns, ink, text);
}

struct frame frame_begin(struct screen *screen, const char *title, const char *corner) {
    struct frame frame = {screen, screen_begin(screen)};
    frame.end_row = frame.size.rows - (frame.size.rows > 1);
    if (frame.size.rows < FRAMED_ROWS)
        return frame;
    struct place place = {frame.next_row++, 1, true};
    int room = frame.size.columns - 2, beside_corner = room - drawn_width(corner) - 2;
    screen_bar(screen, 0);
    put_fitted(screen, &place, beside_corner > room / 4 ? beside_corner : room, INK_BOLD, title);
    put_corner(&frame, place, INK_BOLD, corner);
    return frame;
}

/* The length of the start of printable text that fits, up to a space if there is one. */
static size_t fitting_length(const char *text, size_t width) {
    size_t length = 0, last_break = 0;
    for (size_t used = 0; text[length];) {
        uint32_t code_point;
        char character[8] = "";
        size_t size = utf8_decode(text + length, &code_point);
        memcpy(character, text + length, size = MAX_OF(size, 1));
        if (*character == ' ' && length && text[length - 1] != ' ')
            last_break = length;
        if ((used += text_width(character)) > width && length)
            return last_break ? last_break : length;
        length += size;
    }
    return length;
}

static void wrap(const char *text, int width, string_vec *lines) {
    char *shown = printable(text);
    const char *rest = shown;
    do {
        size_t length = fitting_length(rest, (size_t)MAX_OF(width, 1));
        vec_push(lines, xstrndup(rest, length));
        rest += length + strspn(rest + length, " ");
    } while (*rest);
    free(shown);
}

void frame_header(struct frame *frame, enum ink ink, const char *text, int most_rows) {
    string_vec lines = {0};
    wrap(text, frame->size.columns - 2, &lines);
    int rows = MIN_OF(most_rows, frame->end_row - frame->next_row - LEAST_LIST_ROWS);
    for (int i = 0; i < rows && (size_t)i < lines.count; i++) {
        struct place place = {frame->next_row++, 1};
        screen_put(frame->screen, &place, frame->size.columns, ink, lines.items[i]);
        if (i + 1 == rows && (size_t)rows < lines.count)
            screen_put(frame->screen, &place, 1, ink, "…");
    }
    string_vec_free(&lines);
}

void frame_status(const struct frame *frame, enum ink ink, const char *text, const char *corner) {
    struct place place = {frame->end_row, 1};
    put_fitted(frame->screen, &place, frame->size.columns - 2, ink, text);
    put_corner(frame, place, INK_FAINT, corner);
}

bool dialog_is_left(int press) {
    return press == 'q' || press == PRESS_ESCAPE || press == PRESS_LEFT || press == PRESS_STOP;
}

static void draw_list(struct frame *frame, const string_vec *lines, struct scroll *scroll,
                      bool with_cursor) {
    size_t end = scroll_fit(scroll, lines->count, frame->end_row - frame->next_row);
    for (size_t i = scroll->top; i < MIN_OF(end, lines->count); i++) {
        struct place place = {frame->next_row++, 1, with_cursor && i == scroll->cursor};
        if (place.reversed)
            screen_bar(frame->screen, place.row);
        put_fitted(frame->screen, &place, frame->size.columns - 1, INK_PLAIN, lines->items[i]);
    }
}

int dialog_menu(struct screen *screen, const char *title, const string_vec *items, size_t first) {
    for (struct scroll scroll = {first};;) {
        struct frame frame = frame_begin(screen, title, "");
        frame_header(&frame, INK_PLAIN, "", 1);
        draw_list(&frame, items, &scroll, true);
        frame_status(&frame, INK_FAINT, "Enter chooses, Esc goes back", "");
        int press = screen_wait(screen, -1);
        if (dialog_is_left(press) || !items->count)
            return NO_CHOICE;
        if (press == PRESS_ENTER || press == PRESS_RIGHT)
            return (int)scroll.cursor;
        scroll_move(&scroll, press);
    }
}

static void wrap_lines(const char *text, int width, string_vec *lines) {
    while (*text) {
        char *line = xstrndup(text, strcspn(text, "\n"));
        wrap(line, width, lines);
        text += strlen(line);
        text += *text == '\n';
        free(line);
    }
}

void dialog_text(struct screen *screen, const char *title, const char *text, bool from_end) {
    string_vec lines = {0};
    struct scroll scroll = {from_end ? SIZE_MAX / 2 : 0};
    for (int press = 0, width = 0; !dialog_is_left(press) && press != PRESS_ENTER;) {
        struct frame frame = frame_begin(screen, title, "");
        if (width != frame.size.columns) {
            string_vec_free(&lines);
            wrap_lines(text, (width = frame.size.columns) - 2, &lines);
        }
        draw_list(&frame, &lines, &scroll, false);
        bool has_more = scroll.top + scroll.height < lines.count;
        frame_status(&frame, INK_FAINT, "Esc goes back", has_more ? "↓ more" : "");
        press = screen_wait(screen, -1);
        /* Without a cursor to see, every step must move the text. */
        bool down = press == PRESS_DOWN || press == PRESS_CONTROL('N');
        scroll.cursor = scroll.top + (down ? scroll.height - 1 : 0);
        scroll_move(&scroll, press);
    }
    string_vec_free(&lines);
}

static void append_character(struct buffer *text, uint32_t code_point) {
    static const uint8_t leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    int more = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    vec_push(text, (uint8_t)(leads[more] | code_point >> 6 * more));
    while (more--)
        vec_push(text, (uint8_t)(0x80 | (code_point >> 6 * more & 0x3f)));
}

static void edit(struct buffer *text, int press) {
    if (press == PRESS_CONTROL('U'))
        text->count = 0;
    else if (press == PRESS_BACKSPACE)
        while (text->count && (text->items[--text->count] & 0xc0) == 0x80)
            continue;
    else if (press >= ' ' && text->count < LONGEST_ANSWER)
        append_character(text, (uint32_t)press);
}

bool dialog_prompt(const char *label, struct buffer *text, backdrop *draw, void *context) {
    for (;;) {
        struct frame frame = draw(context);
        struct place place = {frame.end_row, 1};
        screen_put(frame.screen, &place, frame.size.columns / 2, INK_BOLD, label);
        put_fitted(frame.screen, &place, frame.size.columns - place.column - 2, INK_PLAIN,
                   buffer_text(text));
        place.reversed = true;
        screen_put(frame.screen, &place, 1, INK_PLAIN, " ");
        int press = screen_wait(frame.screen, -1);
        if (press == PRESS_ENTER || press == PRESS_ESCAPE || press == PRESS_STOP)
            return press == PRESS_ENTER;
        edit(text, press);
    }
}
