/* What /proc tells of a thread without disturbing it, cheaply enough to ask at every tick. */
#ifndef PERCH_SAMPLER_WATCH_TASK_FILES_H
#define PERCH_SAMPLER_WATCH_TASK_FILES_H

#include "base/vec.h"

#include <stdbool.h>

/* The files stay open from their first use until task_files_close, after which they may be used
 * again. */
struct task_files {
    int pid, tid;
    int times_fd, status_fd;
};

static inline struct task_files task_files_of(int pid, int tid) {
    return (struct task_files){pid, tid, -1, -1};
}

void task_files_close(struct task_files *files);

/* For a thread that is on a CPU, as of the kernel's last tick. */
struct task_times {
    uint64_t running, runnable;
    uint64_t turns; /* how often it was given a CPU; 0 if the kernel does not say */
};

enum { TASK_STATUS_NAME_SIZE = 32 };

struct task_status {
    char state; /* as ps shows it */
    char name[TASK_STATUS_NAME_SIZE];
    int cpu, thread_count;
    uint64_t cpu_time, system_time, reaped_time; /* in steps of 10 ms */
    uint64_t program; /* changes at an exec; 0 during one, at the end, and if it is not told */
};

/* These are false if the thread is gone. */
bool task_read_times(struct task_files *files, struct task_times *times);
bool task_read_status(struct task_files *files, struct task_status *status);
bool process_read_cpu_time(int pid, uint64_t *time);
/* How often it has given up the CPU of its own accord. */
uint64_t task_count_sleeps(int tid);
/* Adds the processes that the thread has started. */
void task_list_children(int pid, int tid, int_vec *pids);

#endif
