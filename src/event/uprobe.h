#ifndef PERCH_EVENT_UPROBE_H
#define PERCH_EVENT_UPROBE_H

/* The file that a probe's FILE stands for: a path, a program on PATH, or a library such as "libc"
 * or "libssl.so.3". For the caller to free; NULL if there is none. */
char *uprobe_find_file(const char *name);

#endif
