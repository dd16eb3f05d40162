/* Decides which of this machine's files and kernel symbols are those that perf sampled. */
#ifndef PERCH_IMPORT_PERF_LOCAL_CODE_H
#define PERCH_IMPORT_PERF_LOCAL_CODE_H

#include "base/buffer.h"
#include "import/perf/header.h"

/* What bounds the time at which a file was mapped. */
struct perf_dates {
    uint64_t first_sample; /* by the records' clock; 0 if unknown */
    uint64_t written;      /* of the perf.data file, since 1970; a copy's may be much later */
};

/* Gives a mapping of a process the build ID that the header has for its path. Without one it is
 * marked as foreign, unless the file here is the same inode and has not changed since. */
void local_code_identify_file(const struct perf_header *header, const struct perf_record *record,
                              struct perf_dates dates, struct raw_event *event);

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
