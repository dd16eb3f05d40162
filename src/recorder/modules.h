/* The binaries that processes have mapped, and the kernel: each opened once, shared by all. */
#ifndef PERCH_RECORDER_MODULES_H
#define PERCH_RECORDER_MODULES_H

#include "recorder/line_namer.h"
#include "recorder/mapped_file.h"
#include "recorder/name_memo.h"
#include "runtime/runtime.h"

struct module {
    struct code code;
    struct modules *owner;
    struct binary *binary; /* NULL for the kernel, and for a file that could not be had */
    struct stepper *stepper, *table_stepper;
    struct symbolizer *symbolizer;
    struct line_source *lines;
    char *path, *build_id;
    char *problem; /* why it has no binary; told when it is first sampled */
    struct profile_location location;
    struct name_memo names;
    uint64_t last_mapped, last_checked;
    bool mapped_again, marked;
};

struct modules;

/* `kallsyms` and `lines` may be NULL, for no kernel names and no source lines. */
struct modules *modules_new(struct runtime_host *host, const char *kallsyms,
                            struct line_namer *lines);
void modules_free(struct modules *modules);
/* For a recording of many segments: an offset is then looked up once, and not once in each. */
void modules_remember_names(struct modules *modules);

/* The module of a RAW_MAP, or NULL if the memory is anonymous or its file is not a binary. */
struct module *modules_find(struct modules *modules, const struct raw_event *map, int parent_pid);
struct module *modules_kernel(struct modules *modules, const char *name);
/* The file of a mapping that `is_driver`, as kernel code; or NULL. */
struct module *modules_driver(struct modules *modules, const struct raw_map *map);

/* Modules that nobody maps are freed when there are many: if a sweep is due, set `marked` on those
 * in use, then sweep. One that is not due frees only what has long been unused. The line namer must
 * be idle. */
bool modules_sweep_is_due(const struct modules *modules);
void modules_sweep(struct modules *modules, uint64_t now);

#endif
