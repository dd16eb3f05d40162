/* The agent: the library that the signal sampler preloads. It gives each thread a CPU-time timer,
 * copies registers and stack when that fires, and stands in for the C library's functions through
 * which a program would notice it or be harmed by it.
 *
 * Nearly all of it may run in a signal handler or between vfork and exec. So it takes no lock,
 * allocates nothing and calls the kernel directly, and its state has to be global. */
#ifndef PERCH_SAMPLER_SIGNAL_AGENT_AGENT_H
#define PERCH_SAMPLER_SIGNAL_AGENT_AGENT_H

#include "base/alloc.h"
#include "base/units.h"
#include "os/linux/raw_call.h"
#include "sampler/signal/area.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <threads.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* clang-format off */
#define WRAPPED_FUNCTIONS(each) \
    each(pthread_create) each(thrd_create) each(sigaction) each(signal) each(sysv_signal) \
    each(pthread_sigmask) each(sigprocmask) each(sigaltstack) each(setitimer) each(getitimer) \
    each(execve) each(execvpe) each(fexecve) each(posix_spawn) each(posix_spawnp) each(system) \
    each(popen) each(dlclose) each(_exit) each(prctl) each(syscall)
/* clang-format on */

#define DECLARE_POINTER(name) __typeof__(name) *name; /* NOLINT(*-macro-parentheses) */
struct originals {
    WRAPPED_FUNCTIONS(DECLARE_POINTER)
    /* The C library's own way to the vDSO, in which no sanitizer stands; may be NULL. */
    int (*clock_gettime)(clockid_t clock, struct timespec *time);
};

/* The functions that the program would have called without the agent. */
const struct originals *originals(void);

struct agent {
    struct area *area;    /* NULL if the agent never started */
    int pid;              /* not the caller's after vfork or a bare clone */
    _Atomic bool retired; /* it has stopped for good, and makes no more system calls of its own */
    _Atomic bool uses_itimer;
    _Atomic uint64_t samples;
    uint64_t credentials; /* at the start */
};

extern struct agent agent;

static inline bool agent_is_active(void) {
    return agent.area && !agent.retired && agent.area->state != AREA_FINISHED;
}

/* Whether the agent's state is this process's own, and not that of the parent of a vfork. */
static inline bool agent_is_at_home(void) {
    return agent.retired || raw_call(SYS_getpid) == agent.pid;
}

/* Stops all timers and puts SIGPROF back as the program set it. */
void agent_retire(void);

static inline uint64_t read_clock(clockid_t clock) {
    struct timespec now = {0};
    if (clock == CLOCK_MONOTONIC && originals()->clock_gettime)
        originals()->clock_gettime(clock, &now);
    else
        raw_call(SYS_clock_gettime, clock, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

/* records.c */

/* Room for `size` bytes after the record, whose header is filled in but for the name; NULL if there
 * is none. */
struct record *record_begin(enum record_kind kind, int tid, size_t size);
void record_commit(struct record *record);
/* A record with nothing but a header. */
void tell(enum record_kind kind, int parent_pid);
/* `program` is a path, or NULL for this one. */
void tell_gap(unsigned gap, const char *program);
void tell_mappings(enum record_kind kind);
/* For when the process's code is about to go: tells the mappings if a sample may need them. */
void tell_last_mappings(void);

/* threads.c */

struct thread {
    _Atomic bool taken;
    _Atomic bool has_timer;
    bool starts_blocked; /* SIGPROF, as the program sees it */
    uint64_t samples;
    int tid, timer;
    void *(*start)(void *);
    void *argument;
    uintptr_t stack_top;
    size_t stack_size;
    char *signal_stack;
    uint64_t user_time, cpu_time; /* at the last sample */
    struct itimerspec rest;       /* of the timer, while it is held */
};

/* NULL in a thread that is not sampled. */
extern THREAD_LOCAL struct thread *own_thread;

void threads_start_main(uintptr_t stack_top);
void threads_restart_after_fork(void);
void threads_stop_all(void);

/* timers.c */

/* Makes the caller's timer, held. */
void timer_prepare(struct thread *thread);
void timer_stop(struct thread *thread);
/* Halts the caller's timer, or lets it go on. */
void timer_hold(bool held);
void itimer_set(bool running);
/* Gives up the process-wide timer, if the agent has it. */
void itimer_yield(unsigned gap);
/* Whether one of the agent's timers sent the signal. */
bool timer_sent(const siginfo_t *info);

/* signal_stack.c */

void signal_stack_install(struct thread *thread);
void signal_stack_remove(const struct thread *thread);
/* Whether the program has a signal stack on which a second handler might not fit. */
bool signal_stack_is_tight(void);
/* Whether it has one on which even the first might not. */
bool signal_stack_is_useless(void);

/* sample.c */

void take_sample(const siginfo_t *info, const ucontext_t *context);

/* actions.c */

/* Takes the present action as the program's, and puts the agent's handler in its place. */
void action_install(void);
void action_update(void);
void action_restore(void);
bool program_handles_signal(void);
bool program_ignores_signal(void);

/* masks.c */

/* Takes over a new thread's mask, and lets its timer run if that allows. */
void mask_adopt(bool blocked_by_creator);
bool mask_is_blocked(void);
/* Makes the kernel's mask what the program believes it to be, or goes back to pretending. */
void mask_expose(bool exposed);
/* In the handler: if the program believes SIGPROF blocked, blocks it from the return on. */
bool mask_defer(ucontext_t *context);

/* environment.c */

/* Removes the agent's traces, and gives the area's path; NULL if there is none. */
const char *environment_clean(char **environment);
/* The room that environment_extend needs. */
size_t environment_room(char *const *environment);
char **environment_extend(char *const *environment, void *room);
/* The value of a variable, or NULL. */
const char *environment_find(char *const *environment, const char *name);

/* launch.c */

uint64_t credentials_digest(void);
/* Whether the program at `path` is to load the agent; if so, perch will wait for that. */
bool launch_approve(int folder, const char *path, char *const *environment, bool as_child);
void launch_settle(void);

/* bytes.c */

/* Copies `text` with its NUL, and gives the place of that. */
char *append_text(char *end, const char *text);
char *append_number(char *end, unsigned number);

#endif
