/* A full screen to draw on, and its keys. One thread at a time may use it. */
#ifndef PERCH_VIEW_BROWSER_SCREEN_H
#define PERCH_VIEW_BROWSER_SCREEN_H

#include "base/error.h"
#include "view/page.h"

/* A press is one of these, or a character's code point. */
enum press {
    PRESS_STOP = -32, /* the browser is to end; every later call gives this too */
    PRESS_READABLE,
    PRESS_OTHER, /* nothing to do but draw again */
    PRESS_UP,
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_BACK_TAB,
    PRESS_HELP,
    PRESS_ENTER = '\n',
    PRESS_ESCAPE = 0x1b,
    PRESS_BACKSPACE = 0x7f,
};

#define PRESS_CONTROL(letter) ((letter)&0x1f)

struct screen;

/* Takes over the terminal; see console_open for when. The browser ends once `stop_fd` is readable
 * or, if that is -1, at a signal that asks to stop. The error names the package if the library is
 * missing. */
struct screen *screen_open(int stop_fd, struct error *error);
/* Gives the terminal back as it was. Accepts NULL. */
void screen_close(struct screen *screen);

struct screen_size {
    int columns, rows;
};

/* Begins a new picture. */
struct screen_size screen_begin(struct screen *screen);

struct place {
    int row, column;
    bool reversed;
};

/* Draws any text as text, in at most `width` columns and within the screen, and moves `place` past
 * it. */
void screen_put(struct screen *screen, struct place *place, int width, enum ink ink,
                const char *text);
/* Makes a whole row reversed and empty. */
void screen_bar(struct screen *screen, int row);
/* Shows the picture, and waits for a key or for `fd` (may be -1). */
int screen_wait(struct screen *screen, int fd);

#endif
