/* One kind of language runtime. A new one is a file or a folder that defines a `runtime_kind`, and
 * a row of the table in runtimes.c. What runtime.h says of threads and time holds here too. */
#ifndef PERCH_RUNTIME_KIND_H
#define PERCH_RUNTIME_KIND_H

#include "runtime/runtime.h"

/* A kind's state for one process holds this. */
struct runtime {
    const struct runtime_process *process;
};

/* All but `claim` and `free` may be NULL. */
struct runtime_kind {
    /* Is offered each executable mapping until it gives an instance, so it must be cheap to say no.
     * A process that was running already gives its mappings in order of address, and may give them
     * again. `process` outlasts the instance. */
    struct runtime *(*claim)(const struct runtime_process *process,
                             const struct runtime_mapping *mapping);
    /* The instance for a forked child, which inherits mappings and is not offered them. May give
     * NULL. The parent's instance may be freed first. */
    struct runtime *(*fork)(const struct runtime *parent, const struct runtime_process *child);
    /* For the mappings after the one that was claimed. */
    void (*mapped)(struct runtime *runtime, const struct runtime_mapping *mapping);
    /* A stepper for anonymous code, asked before perf maps and jitdump are. False means "not mine",
     * and leaves the walk as it was. */
    bool (*step)(struct runtime *runtime, struct walk *walk, const struct code_range *range,
                 enum step *step);
    /* See runtimes_settle. After the process has ended there may be several with `last`. */
    void (*settle)(struct runtime *runtime, bool last);
    void (*free)(struct runtime *runtime);

    /* The NAME=VALUE to give a command, for the caller to free; or NULL. */
    char *(*hint)(void);
    /* See runtimes_share_binary. `module` is the last name of its path. */
    bool (*shares_binary)(const char *module);
    /* See runtimes_is_machinery. */
    bool (*is_machinery)(const char *module, const char *function);
};

/* Ends with NULL. */
extern const struct runtime_kind *const runtime_kinds[];

/* See runtime_host. */
PRINTF_LIKE(2, 3) void runtime_note(const struct runtime_process *process, const char *format, ...);

#endif
