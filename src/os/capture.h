/* Keeps a command away from the terminal while perch draws on it, and keeps the end of what it
 * writes. Streams that the user has redirected are left alone. */
#ifndef PERCH_OS_CAPTURE_H
#define PERCH_OS_CAPTURE_H

#include "base/buffer.h"
#include "base/error.h"

struct capture;

/* Until capture_start, perch's own standard streams are the command's: fork it in between. */
struct capture *capture_open(struct error *error);
/* Gives perch its streams back, and begins to read. */
bool capture_start(struct capture *capture, struct error *error);
/* Takes in what is still on its way, and reads no more. */
void capture_stop(struct capture *capture);
/* Appends what is kept, and returns how many bytes came before it. For any thread. */
uint64_t capture_copy(struct capture *capture, struct buffer *out);
/* Accepts NULL. */
void capture_free(struct capture *capture);

#endif
