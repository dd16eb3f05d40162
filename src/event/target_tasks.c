/* What a target holds at this moment. */
#include "base/map.h"
#include "base/text.h"
#include "event/cgroup.h"
#include "event/target.h"
#include "os/proc.h"

#include <unistd.h>

enum { MOST_NAMED = 4 };

static void fill_set(struct map *set, const int_vec *ids) {
    vec_each (id, ids)
        map_put(set, (uint64_t)*id, 1);
}

/* The target's processes, parents first. perch may itself descend from one, and is left out. */
static void list_processes(const struct target *target, int_vec *pids) {
    if (target->kind != TARGET_CPUS && (!target->inherit || !target->pids.count)) {
        vec_each (pid, &target->pids)
            vec_push(pids, *pid);
        return;
    }
    struct map chosen = {0};
    fill_set(&chosen, &target->pids);
    proc_list processes = {0};
    proc_list_all(&processes);
    int own_pid = getpid();
    vec_each (process, &processes) {
        bool wanted = target->kind == TARGET_CPUS || map_get(&chosen, (uint64_t)process->pid) ||
                      map_get(&chosen, (uint64_t)process->parent);
        if (wanted && process->pid != own_pid) {
            map_put(&chosen, (uint64_t)process->pid, 1);
            vec_push(pids, process->pid);
        }
    }
    vec_free(&processes);
    map_free(&chosen);
}

static void add_threads(const int_vec *pids, task_list *tasks) {
    int_vec tids = {0};
    vec_each (pid, pids) {
        tids.count = 0;
        proc_list_threads(*pid, &tids);
        vec_each (tid, &tids)
            vec_push(tasks, (struct task_id){*pid, *tid});
    }
    vec_free(&tids);
}

static void keep_those_in_cgroup(const char *folder, task_list *tasks, size_t first) {
    int_vec tids = {0};
    cgroup_list_threads(folder, &tids);
    struct map members = {0};
    fill_set(&members, &tids);
    size_t kept = first;
    for (size_t i = first; i < tasks->count; i++)
        if (map_get(&members, (uint64_t)tasks->items[i].tid))
            tasks->items[kept++] = tasks->items[i];
    tasks->count = kept;
    map_free(&members);
    vec_free(&tids);
}

void target_list_tasks(const struct target *target, task_list *tasks) {
    size_t first = tasks->count;
    int_vec pids = {0};
    list_processes(target, &pids);
    add_threads(&pids, tasks);
    if (target->cgroup)
        keep_those_in_cgroup(target->cgroup, tasks, first);
    vec_each (tid, &target->tids) {
        int pid = proc_process_of(*tid);
        if (pid && !id_list_has(&pids, pid))
            vec_push(tasks, (struct task_id){pid, *tid});
    }
    vec_free(&pids);
}

static void describe_ids(struct buffer *text, const char *kind, const int_vec *ids) {
    for (size_t i = 0; i < MIN_OF(ids->count, MOST_NAMED); i++) {
        struct proc_info info;
        bool found = proc_read(ids->items[i], &info);
        buffer_printf(text, "%s%s%s (%d)", text->count ? ", " : "", kind, found ? info.name : "?",
                      ids->items[i]);
    }
    if (ids->count > MOST_NAMED)
        buffer_printf(text, ", %zu more", ids->count - MOST_NAMED);
}

static bool descends_from_named(const struct target *target, int pid) {
    struct proc_info info;
    return proc_read(pid, &info) && id_list_has(&target->pids, info.parent);
}

static void describe_tasks(struct buffer *text, const struct target *target) {
    /* A server's workers often bear its name; they read better as its descendants. */
    int_vec roots = {0}, all = {0};
    vec_each (pid, &target->pids)
        if (!target->inherit || !descends_from_named(target, *pid))
            vec_push(&roots, *pid);
    list_processes(target, &all);
    describe_ids(text, "", &roots);
    if (all.count > roots.count)
        buffer_printf(text, " and %zu descendant%s", all.count - roots.count,
                      all.count - roots.count > 1 ? "s" : "");
    describe_ids(text, "thread ", &target->tids);
    vec_free(&roots);
    vec_free(&all);
}

char *target_describe(const struct target *target) {
    struct buffer text = {0};
    if (target->cgroup)
        buffer_printf(&text, "cgroup %s", target->cgroup);
    else if (target->kind != TARGET_CPUS)
        describe_tasks(&text, target);
    if (target->cpus_chosen) {
        char *cpus = cpu_list_text(&target->cpus);
        buffer_printf(&text, "%sCPU%s %s", text.count ? " on " : "",
                      target->cpus.count > 1 ? "s" : "", cpus);
        free(cpus);
    }
    if (!text.count)
        buffer_append_text(&text, target->kind == TARGET_CPUS ? "all CPUs" : "the command");
    return buffer_text(&text);
}
