/* Watches threads from outside, by their CPU clocks. A look costs one system call for a process
 * that has not run, and little more for threads that have been idle beside busy ones. */
#ifndef PERCH_SAMPLER_WATCH_CENSUS_H
#define PERCH_SAMPLER_WATCH_CENSUS_H

#include "base/buffer.h"
#include "sampler/watch/code_map.h"
#include "sampler/watch/task_files.h"

struct watched_process {
    int pid;
    bool whole;       /* all of its threads are wanted, not just some */
    bool awaits_exec; /* it is still a copy of perch */
    bool needs_listing;
    uint64_t program; /* see task_status */
    uint64_t cpu_time;
    int64_t unexplained; /* the part of that which no thread was seen to use */
    size_t next_idle;    /* whose turn it is among the idle threads */
    VEC(struct watched_thread *) threads;
    struct code_map code;
};

/* See wait_watch.h. */
struct thread_waits {
    uint64_t counted_until;
    int64_t waiting;   /* not yet given to a stack; too much while it is in the run queue */
    uint64_t runnable; /* likewise */
    bool open;         /* the recorder is timing its wait */
};

struct watched_thread {
    struct watched_process *process;
    struct task_files files;
    struct task_times times;
    struct task_status status;
    bool fresh; /* what it did before this look does not count */
    bool gone;
    uint64_t busy_until, busy_span; /* until then it is examined at every look */
    struct thread_waits waits;
};

/* Zeroed but for the fields up to `visit`. */
struct census {
    struct raw_sink *sink;
    uint64_t interval;   /* between looks */
    bool wall;           /* emit waits */
    bool finds_children; /* of the processes that it has */
    bool tells_programs; /* emit execs and mappings, which nobody else does */
    size_t thread_size;  /* of the owner's struct that begins with a watched_thread; or 0 */
    /* Called for each thread that is examined, with the CPU time it has used since. May be NULL. */
    void (*visit)(struct census *census, struct watched_thread *thread, uint64_t used);

    struct map processes, threads; /* by pid and by tid */
    bool paused;
    bool told_denied;
    struct buffer stack;
};

/* With a `tid`, watches that thread alone. What it did so far does not count. */
struct watched_process *census_add(struct census *census, int pid, int tid);
void census_remove(struct census *census, int pid);
/* While paused, a look only keeps track of who is there. */
void census_pause(struct census *census, bool paused);
/* Emits what has changed. Threads and processes that have ended are freed. */
void census_look(struct census *census);
/* Brings one thread up to date between looks. False if it is gone. */
bool census_examine(struct census *census, struct watched_thread *thread);
/* Emits the new mappings of the thread's process, if the census tells those. */
void census_tell_code(struct census *census, const struct watched_thread *thread);
void census_free(struct census *census);

#endif
