/* What to measure: a command, running processes or threads, or whole CPUs. */
#ifndef PERCH_EVENT_TARGET_H
#define PERCH_EVENT_TARGET_H

#include "base/error.h"
#include "base/vec.h"

/* As the command line gives it. */
struct target_request {
    string_vec processes; /* pids or names */
    string_vec threads;
    bool all_cpus;
    const char *cpus;
    const char *cgroup;
    bool no_inherit;
};

enum target_kind {
    TARGET_COMMAND, /* the command that perch starts */
    TARGET_TASKS,   /* -p and -t */
    TARGET_CPUS,    /* -a, or -C or -G without -p and -t */
};

struct target {
    enum target_kind kind;
    int_vec pids; /* as named, without their descendants; for a command, its pid once it has one */
    int_vec tids;
    int_vec cpus;     /* those chosen, else all that are online */
    bool cpus_chosen; /* by -C */
    bool inherit;     /* take in descendants, existing and future */
    int cgroup_fd;    /* or -1 */
    char *cgroup;     /* its folder, or NULL */
    u64_vec starts;   /* when each of `pids`, then each of `tids`, began: ids get used again */
};

struct task_id {
    int pid, tid;
};
typedef VEC(struct task_id) task_list;

static inline bool id_list_has(const int_vec *ids, int wanted) {
    vec_each (id, ids)
        if (*id == wanted)
            return true;
    return false;
}

/* With nothing requested, the target is the command; without one, that is bad usage. */
bool target_resolve(struct target *target, const struct target_request *request, bool has_command,
                    struct error *error);
/* Adds the threads that the target has now, parents before children; never perch's own. For
 * TARGET_CPUS, those of its cgroup or of the whole machine. */
void target_list_tasks(const struct target *target, task_list *tasks);
/* Whether a process or thread of TARGET_TASKS is still there. Cheap. */
bool target_is_alive(const struct target *target);
/* "postgres (812) and 6 descendants", for the caller to free. */
char *target_describe(const struct target *target);
/* These accept zeroed structs. */
void target_free(struct target *target);
void target_request_free(struct target_request *request);

/* Parses "0-3,8". The result is sorted, without repeats. */
bool cpu_list_parse(const char *text, int_vec *cpus, struct error *error);
void cpu_list_online(int_vec *cpus);
bool cpu_list_has(const int_vec *cpus, int cpu);
/* The reverse of cpu_list_parse, for the caller to free. */
char *cpu_list_text(const int_vec *cpus);

#endif
