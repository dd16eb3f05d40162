#ifndef PERCH_OS_FILE_FACTS_H
#define PERCH_OS_FILE_FACTS_H

#include <stdbool.h>
#include <stdint.h>

/* Times are as clock_wall gives them. */
struct file_facts {
    uint64_t size;
    uint64_t written;       /* as the file claims: copying and unpacking may keep it */
    uint64_t touched;       /* when anything about it last changed, which cannot be set back */
    bool is_own;            /* it belongs to the user, or to the one who ran sudo */
    uint64_t device, inode; /* zeros where the system has no such numbers */
    bool is_private;        /* not everyone may read it */
    bool is_known;          /* they could be had */
};

/* Zeros if they cannot be had. */
struct file_facts file_facts_of(int fd);
struct file_facts file_facts_at(const char *path);

#endif
