#ifndef PERCH_OS_TERMINAL_H
#define PERCH_OS_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>

struct terminal_size {
    size_t columns, rows;
};

bool stream_is_terminal(FILE *stream);
/* Just after a write has failed: whether that is because its reader has left. */
bool stream_lost_reader(FILE *stream);
/* Zeros unless it is a terminal. */
struct terminal_size terminal_size(FILE *stream);
/* Only a terminal does, unless it is dumb or NO_COLOR is set. */
bool terminal_wants_colour(FILE *stream);

/* Starts the user's pager, and returns the stream that feeds it. That is standard output itself if
 * it is no terminal, or there is no pager. */
FILE *pager_open(void);
/* Waits until the user leaves the pager. */
void pager_close(FILE *pager);

#endif
