/* The terminal as a full-screen program has it: keys, resizes and suspension. */
#ifndef PERCH_OS_CONSOLE_H
#define PERCH_OS_CONSOLE_H

#include "base/error.h"

/* Whether standard output is a terminal that can be drawn on, and perch is in its foreground. */
bool console_can_draw(void);
/* Whether keys can be read from it too. */
bool console_is_interactive(void);

struct console;

/* Until it is closed, resizes and Ctrl-Z are news instead of acting. With `takes_stops`, so are the
 * signals that ask perch to stop; else open it after the interrupts. Open it before starting any
 * thread. */
struct console *console_open(bool takes_stops, struct error *error);
/* Accepts NULL. */
void console_close(struct console *console);

enum console_news {
    CONSOLE_INPUT,
    CONSOLE_RESIZED,
    CONSOLE_SUSPENDING,
    CONSOLE_STOP, /* a signal asks to, `stop_fd` is readable, or the terminal is gone */
    CONSOLE_READABLE,
};

/* Waits for the next news. Either descriptor may be -1. */
enum console_news console_wait(struct console *console, int stop_fd, int fd);
/* Stops the process. True once it is in the foreground again; false if it is to stop. */
bool console_suspend(struct console *console, int stop_fd);

#endif
