#ifndef PERCH_OS_FILE_H
#define PERCH_OS_FILE_H

#include "base/buffer.h"
#include "base/error.h"

#include <stdio.h>

/* Opens a regular file for reading, or gives -1 with errno set. Safe on paths that others control:
 * a FIFO or a device is neither opened nor waited for. */
int file_open_regular(const char *path);
/* The same for a binary at a path that another program gave. It also refuses what the kernel makes
 * up, as in /proc, and a large file that is nearly all holes. */
int file_open_foreign(const char *path);
/* Appends a whole regular file (also of /proc or /sys); one over `limit` bytes is an error. */
bool file_read(const char *path, size_t limit, struct buffer *contents, struct error *error);
/* The first line of a small file, for the caller to free; NULL if it cannot be read. */
PRINTF_LIKE(1, 2) char *file_read_line(const char *path_format, ...);
/* The number that a file such as a sysctl holds, or `otherwise`. */
int64_t file_read_number(const char *path, int64_t otherwise);
/* Reads up to `size` bytes at an offset; fewer only at the end of the file or on an error. */
size_t file_read_at(int fd, uint64_t offset, void *bytes, size_t size);
/* Adds the names in a folder, unsorted, without "." and "..". */
bool file_list_folder(const char *path, string_vec *names);
/* A nameless file for writing and reading back, gone when closed. */
FILE *file_open_scratch(struct error *error);
/* Lets this process have as many files open as it may. */
void file_raise_open_limit(void);
/* Copies the rest of `from`. False if reading fails; if writing does, `to` has the error. */
bool file_copy_stream(FILE *from, FILE *to);
bool file_seek(FILE *file, uint64_t offset);

#endif
