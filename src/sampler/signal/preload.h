/* Whether a program would load the agent without a word from its dynamic linker. This is part of
 * both perch and the agent, and is safe between vfork and exec. */
#ifndef PERCH_SAMPLER_SIGNAL_PRELOAD_H
#define PERCH_SAMPLER_SIGNAL_PRELOAD_H

#include <stdbool.h>
#include <stdint.h>

enum preload_verdict {
    PRELOAD_POSSIBLE,
    PRELOAD_NO_PROGRAM, /* exec will fail, or hand the file to something else */
    PRELOAD_UNREADABLE,
    PRELOAD_STATIC,
    PRELOAD_GO,
    PRELOAD_OTHER_MACHINE,
    PRELOAD_OTHER_LOADER,
    PRELOAD_PRIVILEGED,
    PRELOAD_VERDICT_COUNT,
};

struct file_identity {
    uint64_t device, inode;
};

/* Zeros if there is no such file. */
struct file_identity file_identity_of(const char *path);
bool file_has_identity(const char *path, struct file_identity identity);

/* The dynamic linker that a program asks for; zeros if none. */
struct file_identity preload_loader_of(const char *path);
/* Judges the program at `path` from `folder` (as for openat), or a script's interpreter. `loader`
 * is the dynamic linker that the agent is known to work with. */
enum preload_verdict preload_judge(int folder, const char *path, struct file_identity loader);

#endif
