/* Running processes and threads. Any of them may end at any moment, so absence is no error. */
#ifndef PERCH_OS_PROC_H
#define PERCH_OS_PROC_H

#include "base/vec.h"

#include <stdbool.h>

struct proc_info {
    int pid, parent;
    char state;     /* R, S, D, T, Z and so on, as ps shows it */
    bool in_kernel; /* a kernel thread */
    int thread_count;
    uint64_t start_ticks; /* since boot; with the pid, it tells one process from a later one */
    char name[64];
};
typedef VEC(struct proc_info) proc_list;

/* Reads about a process or, given a tid, one thread (`pid` is then the tid). False if it is gone.
 */
bool proc_read(int id, struct proc_info *info);
/* Adds every process, parents before their children. */
void proc_list_all(proc_list *processes);
/* Adds a process's threads, the main one first. */
void proc_list_threads(int pid, int_vec *tids);
/* The process that a thread belongs to, or 0. */
int proc_process_of(int tid);
/* A thread's name, for the caller to free; NULL if it is gone. */
char *proc_thread_name(int pid, int tid);
/* The value of a line of /proc/ID/status such as "Uid", for the caller to free; or NULL. */
char *proc_status_field(int id, const char *field);
/* The path of a process's cgroup, for the caller to free; NULL if it is gone. */
char *proc_cgroup(int pid);
/* Whether `name` is the process's own, or that of the program that it runs. */
bool proc_is_named(const struct proc_info *process, const char *name);

#endif
