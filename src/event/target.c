/* From the command line to a target. */
#include "event/target.h"

#include "base/text.h"
#include "event/cgroup.h"
#include "os/proc.h"

#include <limits.h>
#include <unistd.h>

/* A main thread that has ended stays a zombie while the process's other threads run. */
static bool is_running(const struct proc_info *info, bool whole_process) {
    return (info->state != 'Z' && info->state != 'X') || (whole_process && info->thread_count > 1);
}

static void add_once(struct target *target, int_vec *ids, const struct proc_info *info) {
    if (id_list_has(ids, info->pid))
        return;
    vec_push(ids, info->pid);
    vec_push(&target->starts, info->start_ticks);
}

static bool add_named(struct target *target, const char *name, struct error *error) {
    proc_list processes = {0};
    proc_list_all(&processes);
    bool found = false;
    vec_each (process, &processes) {
        if (process->pid != getpid() && is_running(process, true) && proc_is_named(process, name)) {
            add_once(target, &target->pids, process);
            found = true;
        }
    }
    vec_free(&processes);
    return found || error_set(error, "no process is named '%s'", name);
}

static bool add_process(struct target *target, const char *word, struct error *error) {
    uint64_t id;
    if (!text_to_u64(word, &id))
        return add_named(target, word, error);
    struct proc_info info;
    int pid = id <= INT_MAX ? proc_process_of((int)id) : 0;
    if (!pid || !proc_read(pid, &info))
        return error_set(error, "there is no process %s", word);
    if (!is_running(&info, true))
        return error_set(error, "process %s has ended", word);
    add_once(target, &target->pids, &info);
    return true;
}

static bool add_thread(struct target *target, const char *word, struct error *error) {
    uint64_t id;
    struct proc_info info;
    if (!text_to_u64(word, &id))
        return error_usage(error, "-t: '%s' is not a thread id", word);
    if (id > INT_MAX || !proc_read((int)id, &info) || !is_running(&info, false))
        return error_set(error, "there is no thread %s", word);
    add_once(target, &target->tids, &info);
    return true;
}

static bool add_tasks(struct target *target, const struct target_request *request,
                      struct error *error) {
    vec_each (word, &request->processes)
        if (!add_process(target, *word, error))
            return false;
    vec_each (word, &request->threads)
        if (!add_thread(target, *word, error))
            return false;
    return true;
}

static bool check_online(const int_vec *cpus, struct error *error) {
    int_vec online = {0};
    cpu_list_online(&online);
    size_t good = 0;
    while (good < cpus->count && cpu_list_has(&online, cpus->items[good]))
        good++;
    if (good < cpus->count) {
        char *text = cpu_list_text(&online);
        error_fill(error, 0, true, "CPU %d is not online; this machine has %s", cpus->items[good],
                   text);
        free(text);
    }
    vec_free(&online);
    return good == cpus->count;
}

static bool choose_cpus(struct target *target, const char *list, struct error *error) {
    if (list)
        return cpu_list_parse(list, &target->cpus, error) && check_online(&target->cpus, error);
    cpu_list_online(&target->cpus);
    return true;
}

static bool open_cgroup(struct target *target, const char *name, struct error *error) {
    if (!*name)
        return error_usage(error, "-G: the cgroup's name is empty");
    target->cgroup = cgroup_find(name, error);
    if (!target->cgroup)
        return false;
    target->cgroup_fd = cgroup_open(target->cgroup, error);
    return target->cgroup_fd >= 0;
}

static enum target_kind kind_of(const struct target_request *request) {
    if (request->processes.count || request->threads.count)
        return TARGET_TASKS;
    return request->all_cpus || request->cpus || request->cgroup ? TARGET_CPUS : TARGET_COMMAND;
}

bool target_resolve(struct target *target, const struct target_request *request, bool has_command,
                    struct error *error) {
    bool threads_only = request->threads.count && !request->processes.count;
    *target = (struct target){.kind = kind_of(request),
                              .cpus_chosen = request->cpus != NULL,
                              .inherit = !request->no_inherit && !threads_only,
                              .cgroup_fd = -1};
    if (target->kind == TARGET_COMMAND && !has_command)
        return error_usage(error, "nothing to measure: give a command, or -p PID, or -a");
    if (target->kind == TARGET_TASKS && request->cgroup)
        return error_usage(error, "-G cannot be combined with -p or -t");
    return choose_cpus(target, request->cpus, error) && add_tasks(target, request, error) &&
           (!request->cgroup || open_cgroup(target, request->cgroup, error));
}

bool target_is_alive(const struct target *target) {
    for (size_t i = 0; i < target->starts.count; i++) {
        bool is_process = i < target->pids.count;
        int id = is_process ? target->pids.items[i] : target->tids.items[i - target->pids.count];
        struct proc_info info;
        if (proc_read(id, &info) && info.start_ticks == target->starts.items[i] &&
            is_running(&info, is_process))
            return true;
    }
    return false;
}

void target_free(struct target *target) {
    if (target->cgroup && target->cgroup_fd >= 0)
        close(target->cgroup_fd);
    free(target->cgroup);
    vec_free(&target->pids);
    vec_free(&target->tids);
    vec_free(&target->cpus);
    vec_free(&target->starts);
    *target = (struct target){.cgroup_fd = -1};
}

void target_request_free(struct target_request *request) {
    string_vec_free(&request->processes);
    string_vec_free(&request->threads);
}
