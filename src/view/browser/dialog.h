/* Small screens that stay until the user leaves them, and the frame that all screens share. */
#ifndef PERCH_VIEW_BROWSER_DIALOG_H
#define PERCH_VIEW_BROWSER_DIALOG_H

#include "base/buffer.h"
#include "view/browser/screen.h"

/* A title, some lines of header, a list and a status line. A small window keeps the list. */
struct frame {
    struct screen *screen;
    struct screen_size size;
    int next_row, end_row; /* what is left for the list */
};

/* Begins a picture. `corner` goes at the right end of the title. */
struct frame frame_begin(struct screen *screen, const char *title, const char *corner);
/* Adds a paragraph of at most `most_rows` above the list, if there is room. */
void frame_header(struct frame *frame, enum ink ink, const char *text, int most_rows);
/* The bottom line; `corner` gets the room that `text` leaves. */
void frame_status(const struct frame *frame, enum ink ink, const char *text, const char *corner);
/* Like screen_put, with an ellipsis in the middle of what is too long. */
void put_fitted(struct screen *screen, struct place *place, int width, enum ink ink,
                const char *text);
/* The columns that any text takes once it is drawn. */
int drawn_width(const char *text);

/* Whether `press` is one that goes back. */
bool dialog_is_left(int press);

enum { NO_CHOICE = -1 };

/* The index of the item that the user picks, starting from `first`, or NO_CHOICE. */
int dialog_menu(struct screen *screen, const char *title, const string_vec *items, size_t first);
/* Shows text from its start or its end, with long lines wrapped. */
void dialog_text(struct screen *screen, const char *title, const char *text, bool from_end);

/* Draws the screen behind a prompt, for what has been typed so far. */
typedef struct frame backdrop(void *context);

/* Lets the user edit `text` on the bottom line. False if the user backs out. */
bool dialog_prompt(const char *label, struct buffer *text, backdrop *draw, void *context);

#endif
