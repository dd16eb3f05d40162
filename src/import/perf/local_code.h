/* Decides which of this machine's files and kernel symbols are those that perf sampled. */
#ifndef PERCH_IMPORT_PERF_LOCAL_CODE_H
#define PERCH_IMPORT_PERF_LOCAL_CODE_H

#include "base/buffer.h"
#include "import/perf/header.h"

/* Gives a mapping of a process the build ID that the header has for its path. Without one it is
 * marked as foreign, unless the file here is the same inode and has not changed since. `written` is
 * when the perf.data file was, in time since 1970. */
void local_code_identify_file(const struct perf_header *header, const struct perf_record *record,
                              uint64_t written, struct raw_event *event);

/* Zeroed at first. */
struct local_kernel {
    /* Where a known symbol was, which tells one boot from another. */
    char anchor[64];
    uint64_t anchor_address;
    struct perf_build_id build_id;
    bool has_modules;

    char *kallsyms;        /* a list of its symbols at those addresses, or NULL */
    const char *problem;   /* why there is none */
    struct buffer modules; /* /proc/modules, if it is the running kernel */
};

/* For each mapping of the kernel, before local_kernel_find. */
void local_kernel_learn(struct local_kernel *kernel, const struct raw_map *map);
void local_kernel_find(struct local_kernel *kernel, const struct perf_header *header);
/* Gives the mapping its name in a recording, and marks it as foreign unless `kallsyms` fits it. */
void local_kernel_identify(const struct local_kernel *kernel, struct raw_map *map);
void local_kernel_free(struct local_kernel *kernel);

#endif
