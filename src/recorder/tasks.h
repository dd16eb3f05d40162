/* The processes and threads of a recording, as of the last event. */
#ifndef PERCH_RECORDER_TASKS_H
#define PERCH_RECORDER_TASKS_H

#include "base/map.h"
#include "recorder/address_space.h"
#include "recorder/catalog.h"
#include "recorder/modules.h"

enum { TASK_NAME_SIZE = 64 };

/* One program in one process: an exec begins another. */
struct process {
    struct code_finder finder;
    struct tasks *tasks;
    uint32_t pid, parent_pid;
    uint32_t reader_tid; /* a thread that was alive lately, through which to read its memory */
    uint64_t start;
    char name[TASK_NAME_SIZE];
    enum arch arch; /* of its first binary */
    address_space space;
    struct runtimes *runtimes;
    VEC(struct thread *) threads;
    char *cgroup; /* as last seen, if it was asked for */
    uint32_t cgroup_segment;
    bool needs_scan; /* its mappings are not all known */
    bool in_exec;    /* no sample has shown it back in user code yet */
};

/* See waits.h. */
struct wait {
    bool active, has_stack, measured;
    enum thread_state state;
    enum cpu_mode mode;
    int32_t cpu;
    uint64_t began, charged_until, last_switch, stack_time;
    uint64_t owed;        /* short waits that were over before their stacks could be read */
    uint64_t look_weight; /* the time that the look which found the stack stands for */
    uint32_t stack, segment;
    struct raw_event *saved; /* to walk again in a later segment */
};

struct thread {
    struct process *process;
    uint32_t tid;
    char name[TASK_NAME_SIZE];
    uint64_t ended; /* 0 while it runs */
    uint32_t id, segment;
    struct stack_memo memo;
    u64_vec trail; /* of its last walk */
    struct wait wait;
};

struct tasks {
    struct runtime_host *host;
    struct modules *modules;
    struct map processes, threads;  /* by pid and by tid */
    VEC(struct process *) replaced; /* by an exec or a new owner of the pid; until the next sweep */
    struct stepper anonymous_stepper, shared_stepper;
    struct code anonymous_code;
    uint64_t start;
    bool describes_cgroups;
};

void tasks_init(struct tasks *tasks, struct runtime_host *host, struct modules *modules,
                uint64_t start);
void tasks_free(struct tasks *tasks);

/* Takes a RAW_MAP, RAW_FORK, RAW_EXEC, RAW_RENAME, RAW_EXIT or RAW_RESCAN. */
void tasks_update(struct tasks *tasks, const struct raw_event *event);
/* The event's thread, made up if it is not known. It lasts until the next update or sweep. */
struct thread *tasks_thread(struct tasks *tasks, const struct raw_event *event);
/* Reads the process's mappings from the system if they are in doubt. */
void tasks_complete_mappings(struct process *process, uint64_t time);
uint32_t thread_id(struct thread *thread, struct catalog *catalog);

/* See runtimes_settle. */
void tasks_settle(struct tasks *tasks, bool last);
/* Frees what ended a while before `now`. */
void tasks_sweep(struct tasks *tasks, uint64_t now);
/* Marks the modules that are mapped. */
void tasks_mark_modules(struct tasks *tasks);

#endif
