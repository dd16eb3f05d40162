/* Finds the very file that a process mapped, though it may have been replaced or deleted since, or
 * lie in another mount namespace. */
#ifndef PERCH_RECORDER_MAPPED_FILE_H
#define PERCH_RECORDER_MAPPED_FILE_H

#include "object/binary.h"
#include "sampler/raw_event.h"

struct mapped_file {
    const struct raw_map *map;
    const char *path;     /* without " (deleted)" */
    const char *build_id; /* in hexadecimal, or "" */
    int pid, parent_pid;  /* whose files to look among; 0 for none */
    uint64_t time;        /* when it was mapped; 0 if that cannot be compared with files' times */
};

/* Whether a mapping's path stands for memory that no file holds. */
bool mapped_file_is_anonymous(const char *path);
/* The error says why not; its `errnum` is ENOEXEC if the file is no binary, as a JIT's is not. */
struct binary *mapped_file_open(const struct mapped_file *file, struct error *error);
/* If an anonymous mapping of a live process is a copy of a file's code, makes it one of that file
 * and gives its path, for the caller to free. Else NULL. */
char *mapped_file_find_image(int pid, struct raw_map *map);

#endif
