#include "recorder/tasks.h"

#include "base/units.h"
#include "os/proc.h"
#include "os/process_memory.h"
#include "sampler/proc_scan.h"

#include <inttypes.h>
#include <stdio.h>

/* The kernel goes on working for a thread, and being sampled, after it has told of its exit. */
#define LINGER_TIME (400 * MILLISECOND)

static struct process *process_of(struct code_finder *finder) {
    return CONTAINER_OF(finder, struct process, finder);
}

/* NULL for anonymous memory. */
static struct module *module_of(const struct process *process, const struct code_range *range) {
    return range->code == &process->tasks->anonymous_code
               ? NULL
               : CONTAINER_OF(range->code, struct module, code);
}

static const struct code_range *find_code(struct code_finder *finder, uint64_t address) {
    return address_space_find(&process_of(finder)->space, address);
}

static bool read_code(struct code_finder *finder, uint64_t address, void *bytes, size_t size) {
    const struct process *process = process_of(finder);
    const struct code_range *range = address_space_find(&process->space, address);
    const struct module *module = range ? module_of(process, range) : NULL;
    if (module)
        return module->binary && binary_read(module->binary, address - range->bias, bytes, size);
    return range && process->tasks->host->live &&
           process_memory_read((int)process->reader_tid, address, bytes, size) == size;
}

static enum step step_anonymous(struct stepper *stepper, struct walk *walk,
                                const struct code_range *range) {
    return runtimes_step(process_of(walk->finder)->runtimes, walk, range);
}

static enum step step_shared(struct stepper *stepper, struct walk *walk,
                             const struct code_range *range) {
    const struct process *process = process_of(walk->finder);
    struct stepper *own = module_of(process, range)->stepper;
    enum step step;
    return runtimes_step_in_binary(process->runtimes, walk, range, &step)
               ? step
               : own->step(own, walk, range);
}

void tasks_init(struct tasks *tasks, struct runtime_host *host, struct modules *modules,
                uint64_t start) {
    *tasks = (struct tasks){host,
                            modules,
                            .anonymous_stepper = {step_anonymous},
                            .shared_stepper = {step_shared},
                            .start = start,
                            .anonymous_code = {{CODE_UNKNOWN, .name = "[anon]"}}};
}

static void set_name(char *name, const char *text) {
    snprintf(name, TASK_NAME_SIZE, "%s", text);
}

static void free_thread(struct tasks *tasks, struct thread *thread) {
    if (map_get_pointer(&tasks->threads, thread->tid) == thread)
        map_remove(&tasks->threads, thread->tid);
    vec_free(&thread->memo.frames);
    vec_free(&thread->trail);
    free(thread->wait.saved);
    free(thread);
}

static void free_process(struct process *process) {
    vec_each (thread, &process->threads)
        free_thread(process->tasks, *thread);
    runtimes_free(process->runtimes);
    vec_free(&process->threads);
    vec_free(&process->space);
    free(process->cgroup);
    free(process);
}

static void retire(struct tasks *tasks, struct process *process) {
    vec_each (thread, &process->threads)
        free_thread(tasks, *thread);
    vec_free(&process->threads);
    vec_free(&process->space);
    map_remove(&tasks->processes, process->pid);
    vec_push(&tasks->replaced, process);
}

static struct process *add_process(struct tasks *tasks, const struct raw_event *event,
                                   bool was_running, const struct process *parent) {
    struct process *process = xcalloc(1, sizeof *process),
                   *previous = map_get_pointer(&tasks->processes, event->pid);
    *process = (struct process){
        {find_code, read_code}, tasks, event->pid, .reader_tid = event->tid, .start = event->time};
    if (previous)
        retire(tasks, previous);
    struct runtime_process described = {tasks->host, (int)event->pid,
                                        was_running ? tasks->start : event->time, was_running};
    process->runtimes = runtimes_new(&described, parent ? parent->runtimes : NULL);
    map_put_pointer(&tasks->processes, event->pid, process);
    return process;
}

static struct thread *add_thread(struct process *process, uint32_t tid, const char *name) {
    struct thread *thread = xcalloc(1, sizeof *thread),
                  *previous = map_get_pointer(&process->tasks->threads, tid);
    *thread = (struct thread){process, tid};
    set_name(thread->name, name);
    if (previous && !previous->ended)
        previous->ended = 1;
    vec_push(&process->threads, thread);
    map_put_pointer(&process->tasks->threads, tid, thread);
    return thread;
}

static void look_up_name(const struct tasks *tasks, uint32_t pid, uint32_t tid, char *name) {
    char *found = tasks->host->live && pid ? proc_thread_name((int)pid, (int)tid) : NULL;
    if (found || !pid)
        set_name(name, found ? found : "swapper");
    else if (!*name)
        snprintf(name, TASK_NAME_SIZE, ":%d", (int)tid);
    free(found);
}

static struct process *process_for(struct tasks *tasks, const struct raw_event *event) {
    struct process *process = map_get_pointer(&tasks->processes, event->pid);
    if (!process) {
        process = add_process(tasks, event, true, NULL);
        process->needs_scan = true;
        look_up_name(tasks, event->pid, event->pid, process->name);
    }
    return process;
}

struct thread *tasks_thread(struct tasks *tasks, const struct raw_event *event) {
    struct thread *thread = map_get_pointer(&tasks->threads, event->tid);
    if (thread && thread->process->pid == event->pid)
        return thread;
    struct process *process = process_for(tasks, event);
    thread = add_thread(process, event->tid, process->name);
    if (event->kind != RAW_RENAME && event->tid != event->pid)
        look_up_name(tasks, event->pid, event->tid, thread->name);
    return thread;
}

static void add_mapping(struct tasks *tasks, const struct raw_event *event) {
    const struct raw_map *map = &event->map;
    struct process *process = process_for(tasks, event);
    struct module *module = modules_find(tasks->modules, event, (int)process->parent_pid);
    struct code_range range = {map->start, map->start + map->size, 0, &tasks->anonymous_code,
                               &tasks->anonymous_stepper};
    if (module) {
        range = (struct code_range){range.start, range.end, map->start - map->file_offset,
                                    &module->code, module->stepper};
        if (module->binary)
            binary_bias(module->binary, map->start, map->size, map->file_offset, &range.bias);
        if (!process->arch)
            process->arch = module->code.description.arch;
    }
    struct runtime_mapping mapping = {
        event->time, range.start, range.end, map->path, module ? module->binary : NULL, range.bias};
    if (runtimes_share_binary(&mapping))
        range.stepper = &tasks->shared_stepper;
    address_space_map(&process->space, range);
    runtimes_mapped(process->runtimes, &mapping);
}

static void take_map(struct tasks *tasks, const struct raw_event *event) {
    struct raw_event found = *event;
    char *path = tasks->host->live ? mapped_file_find_image((int)event->pid, &found.map) : NULL;
    add_mapping(tasks, &found);
    free(path);
}

static void take_fork(struct tasks *tasks, const struct raw_event *event) {
    const struct thread *forker = map_get_pointer(&tasks->threads, event->parent.tid);
    char name[TASK_NAME_SIZE] = "";
    if (forker)
        set_name(name, forker->name);
    else
        look_up_name(tasks, event->pid, event->tid, name);
    if (event->pid == event->parent.pid) {
        add_thread(process_for(tasks, event), event->tid, name);
        return;
    }
    const struct process *parent = map_get_pointer(&tasks->processes, event->parent.pid);
    struct process *process = add_process(tasks, event, false, parent);
    process->parent_pid = event->parent.pid;
    process->needs_scan = !parent || parent->needs_scan;
    set_name(process->name, name);
    if (parent) {
        process->arch = parent->arch;
        vec_each (range, &parent->space)
            vec_push(&process->space, *range);
    }
    add_thread(process, event->tid, name);
}

static void take_exec(struct tasks *tasks, const struct raw_event *event) {
    const struct process *before = map_get_pointer(&tasks->processes, event->pid);
    struct process *process = add_process(tasks, event, event->was_running, NULL);
    if (before) {
        process->start = before->start;
        process->parent_pid = before->parent_pid;
    }
    process->in_exec = !event->was_running;
    set_name(process->name, event->text);
    /* A process that was there before may have lost its main thread, or be sampled in part. */
    if (!event->was_running)
        add_thread(process, event->tid, event->text);
}

static void take_rename(struct tasks *tasks, const struct raw_event *event) {
    struct thread *thread = tasks_thread(tasks, event);
    set_name(thread->name, event->text);
    thread->segment = 0;
    if (event->tid != event->pid)
        return;
    set_name(thread->process->name, event->text);
    vec_each (sibling, &thread->process->threads)
        (*sibling)->segment = 0;
}

static void take_rescan(struct tasks *tasks, uint32_t pid) {
    map_each (entry, &tasks->processes)
        if (!pid || entry->key == pid)
            ((struct process *)map_entry_pointer(entry))->needs_scan = true;
}

void tasks_update(struct tasks *tasks, const struct raw_event *event) {
    if (event->kind == RAW_MAP)
        take_map(tasks, event);
    else if (event->kind == RAW_FORK)
        take_fork(tasks, event);
    else if (event->kind == RAW_EXEC)
        take_exec(tasks, event);
    else if (event->kind == RAW_RENAME)
        take_rename(tasks, event);
    else if (event->kind == RAW_EXIT)
        tasks_thread(tasks, event)->ended = MAX_OF(event->time, UINT64_C(1));
    else if (event->kind == RAW_RESCAN)
        take_rescan(tasks, event->pid);
}

struct scan {
    struct raw_sink sink;
    struct tasks *tasks;
};

static void take_scanned(struct raw_sink *sink, const struct raw_event *event) {
    take_map(CONTAINER_OF(sink, struct scan, sink)->tasks, event);
}

/* If the process has gone, its samples stay unnamed: what was known may have been replaced. */
void tasks_complete_mappings(struct process *process, uint64_t time) {
    if (!process->needs_scan || !process->tasks->host->live)
        return;
    process->needs_scan = false;
    process->space.count = 0;
    struct scan scan = {{take_scanned}, process->tasks};
    scan_mappings((int)process->pid, time, &scan.sink);
}

static void refresh_cgroup(struct process *process) {
    struct proc_info info;
    bool in_kernel = !process->pid || (!process->space.count &&
                                       proc_read((int)process->pid, &info) && info.in_kernel);
    char *path = in_kernel ? xstrdup(CGROUP_OF_KERNEL) : proc_cgroup((int)process->pid);
    if (path) {
        free(process->cgroup);
        process->cgroup = path;
    }
}

/* A process that was over before it could be asked has that of its nearest ancestor. */
static const char *find_cgroup(struct process *process, uint32_t segment) {
    enum { ANCESTOR_LIMIT = 32 };
    for (int i = 0; process && i < ANCESTOR_LIMIT; i++) {
        if (process->cgroup_segment != segment)
            refresh_cgroup(process);
        if (process->cgroup)
            return process->cgroup;
        process = process->parent_pid
                      ? map_get_pointer(&process->tasks->processes, process->parent_pid)
                      : NULL;
    }
    return NULL;
}

static void describe_cgroup(struct process *process, struct catalog *catalog) {
    if (process->cgroup_segment == catalog->segment)
        return;
    const char *path = find_cgroup(process, catalog->segment);
    process->cgroup_segment = catalog->segment;
    if (!path)
        return;
    char *value = xasprintf("%" PRIu32 " %" PRIu64 " %s", process->pid, process->start, path);
    writer_set_property(catalog->writer, PROPERTY_CGROUP, value);
    free(value);
}

uint32_t thread_id(struct thread *thread, struct catalog *catalog) {
    if (thread->segment != catalog->segment) {
        const struct process *process = thread->process;
        struct profile_thread described = {process->pid, thread->tid, process->start, thread->name,
                                           process->name};
        thread->id = writer_thread(catalog->writer, &described);
        thread->segment = catalog->segment;
        if (process->tasks->describes_cgroups)
            describe_cgroup(thread->process, catalog);
    }
    return thread->id;
}

void tasks_settle(struct tasks *tasks, bool last) {
    map_each (entry, &tasks->processes)
        runtimes_settle(((struct process *)map_entry_pointer(entry))->runtimes, last);
    vec_each (process, &tasks->replaced)
        runtimes_settle((*process)->runtimes, true);
}

/* Whether that took the last of them. */
static bool sweep_threads(struct process *process, uint64_t now) {
    size_t kept = 0, before = process->threads.count;
    vec_each (thread, &process->threads) {
        if ((*thread)->ended && (*thread)->ended + LINGER_TIME < now)
            free_thread(process->tasks, *thread);
        else
            process->threads.items[kept++] = *thread;
    }
    process->threads.count = kept;
    return before && !kept;
}

void tasks_sweep(struct tasks *tasks, uint64_t now) {
    vec_each (process, &tasks->replaced)
        free_process(*process);
    tasks->replaced.count = 0;
    VEC(struct process *) ended = {0};
    map_each (entry, &tasks->processes)
        if (sweep_threads(map_entry_pointer(entry), now))
            vec_push(&ended, map_entry_pointer(entry));
    vec_each (process, &ended)
        retire(tasks, *process);
    vec_free(&ended);
}

void tasks_mark_modules(struct tasks *tasks) {
    map_each (entry, &tasks->processes) {
        const struct process *process = map_entry_pointer(entry);
        vec_each (range, &process->space) {
            struct module *module = module_of(process, range);
            if (module)
                module->marked = true;
        }
    }
}

void tasks_free(struct tasks *tasks) {
    map_each (entry, &tasks->processes)
        free_process(map_entry_pointer(entry));
    vec_each (process, &tasks->replaced)
        free_process(*process);
    vec_free(&tasks->replaced);
    map_free(&tasks->processes);
    map_free(&tasks->threads);
}
