/* A language runtime in one process, which explains code that has no file. Everything here is
 * called from the recorder's unwinding thread, with events in order of time, and some milliseconds
 * to some seconds after the fact: the process has moved on, or may be gone. */
#ifndef PERCH_RUNTIME_RUNTIME_H
#define PERCH_RUNTIME_RUNTIME_H

#include "object/binary.h"
#include "unwind/code.h"
#include "unwind/walk.h"

/* Settings that make the runtimes under a command tell of their code. */
struct runtime_hints;

/* Adds them to `environment` as NAME=VALUE, keeping what the user has set. `command` must outlive
 * the result, and that the recorder. */
struct runtime_hints *runtime_hints_new(const char *const *command, string_vec *environment);
/* Accepts NULL. */
void runtime_hints_free(struct runtime_hints *hints);

/* Whether a native function is an interpreter's machinery. `module` is its file's last name. */
bool runtimes_is_machinery(const char *module, const char *function);

/* What the recorder does for runtimes. */
struct runtime_host {
    bool live; /* false when importing: the pids are not of this machine, or not of now */
    /* Asks `code` again for the name of an offset that this segment has a frame for. */
    void (*rename)(struct runtime_host *host, struct code *code, uint64_t offset);
    /* Stores machine code that was added to the description after its first frame, or that is to
     * be in this segment without one. */
    void (*keep_code)(struct runtime_host *host, struct code *code);
    /* A line for the user and the recording; the same line is given once. */
    void (*note)(struct runtime_host *host, const char *text);
    const struct runtime_hints *hints; /* those that all processes began with; or NULL */
    /* How many runtimes read their live process. While any does, events come within a few
     * milliseconds, so that little is lost when it ends. The draining thread reads this. */
    _Atomic unsigned readers;
};

/* One program in one process: from a fork or an exec to the next exec or the exit. */
struct runtime_process {
    struct runtime_host *host;
    int pid;
    uint64_t start; /* of this program, or of the recording if it was running already */
    bool was_running;

    /* Filled in by runtimes_new and later, for runtimes. */
    struct jit *jit;
    uint64_t samples;
};

struct runtime_mapping {
    uint64_t time, start, end;
    const char *path;            /* "" for anonymous memory */
    const struct binary *binary; /* NULL unless it is an ELF file; lasts only for the call */
    uint64_t bias;
};

/* All the runtimes of one process. */
struct runtimes;

/* Cheap: most processes have none. `parent` (may be NULL) is the process that it was forked from.
 */
struct runtimes *runtimes_new(const struct runtime_process *process, const struct runtimes *parent);
/* For every executable mapping. */
void runtimes_mapped(struct runtimes *runtimes, const struct runtime_mapping *mapping);
/* Whether a binary may hold code that a runtime made, as Node's holds V8's builtins. Its
 * frames then go to runtimes_step_in_binary first, where false is "not mine". */
bool runtimes_share_binary(const struct runtime_mapping *mapping);
bool runtimes_step_in_binary(struct runtimes *runtimes, struct walk *walk,
                             const struct code_range *range, enum step *step);
/* For every sample. */
void runtimes_sampled(struct runtimes *runtimes);
/* The stepper of memory that no ELF file backs. `range->code` names it by address alone. */
enum step runtimes_step(struct runtimes *runtimes, struct walk *walk,
                        const struct code_range *range);
/* Every half second or so, and with `last` before a segment ends: the time to bind late names. */
void runtimes_settle(struct runtimes *runtimes, bool last);
/* Some time after the process ended or made an exec, and after a last settle. Accepts NULL. */
void runtimes_free(struct runtimes *runtimes);

#endif
