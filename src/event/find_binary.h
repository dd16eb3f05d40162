#ifndef PERCH_EVENT_FIND_BINARY_H
#define PERCH_EVENT_FIND_BINARY_H

/* The file that a name stands for: a path, a program on PATH, or a library such as "libc"
 * or "libssl.so.3". For the caller to free; NULL if there is none. */
char *find_binary(const char *name);

#endif
