/* A cursor in a list, and the part of the list that is on the screen. */
#ifndef PERCH_VIEW_BROWSER_SCROLL_H
#define PERCH_VIEW_BROWSER_SCROLL_H

#include <stdbool.h>
#include <stddef.h>

/* Zeroed at first. */
struct scroll {
    size_t cursor, top;
    size_t count, height; /* as last fitted */
};

/* Keeps the cursor within the list and on the screen. Returns the end of what shows. */
size_t scroll_fit(struct scroll *scroll, size_t count, int height);
/* Puts the cursor at `index`, with its surroundings in sight. */
void scroll_jump(struct scroll *scroll, size_t index);
/* Whether `press` is one that moves the cursor. */
bool scroll_move(struct scroll *scroll, int press);

#endif
