#include "sampler/watch/census.h"

#include "base/text.h"
#include "os/clock.h"
#include "os/proc.h"
#include "sampler/watch/wait_watch.h"

#include <unistd.h>

/* A thread that keeps waking after it was taken for idle stays busy for longer each time. */
#define SHORTEST_BUSY_SPAN (25 * MILLISECOND)
#define LONGEST_BUSY_SPAN (2 * SECOND)

enum { IDLE_THREADS_A_LOOK = 4 };

static struct raw_event event_about(enum raw_kind kind, int pid, int tid) {
    return (struct raw_event){kind, (uint32_t)pid, (uint32_t)tid, NO_CPU, clock_monotonic()};
}

static void add_thread(struct census *census, struct watched_process *process, int tid, bool old) {
    if (map_get(&census->threads, (uint64_t)tid))
        return;
    struct watched_thread *thread = xcalloc(1, MAX_OF(census->thread_size, sizeof *thread));
    *thread = (struct watched_thread){process, task_files_of(process->pid, tid), .fresh = old,
                                      .busy_until = UINT64_MAX, .busy_span = SHORTEST_BUSY_SPAN};
    vec_push(&process->threads, thread);
    map_put_pointer(&census->threads, (uint64_t)tid, thread);
}

static void add_threads(struct census *census, struct watched_process *process, bool old) {
    int_vec tids = {0};
    proc_list_threads(process->pid, &tids);
    vec_each (tid, &tids)
        add_thread(census, process, *tid, old);
    vec_free(&tids);
    process->needs_listing = false;
}

static struct watched_process *add_process(struct census *census, int pid) {
    struct watched_process *process = xcalloc(1, sizeof *process);
    process->pid = pid;
    map_put_pointer(&census->processes, (uint64_t)pid, process);
    return process;
}

struct watched_process *census_add(struct census *census, int pid, int tid) {
    struct watched_process *process = map_get_pointer(&census->processes, (uint64_t)pid);
    if (!process)
        process = add_process(census, pid);
    if (tid)
        add_thread(census, process, tid, true);
    else if (!process->whole)
        add_threads(census, process, true);
    process->whole |= !tid;
    return process;
}

static void free_thread(struct census *census, struct watched_thread *thread) {
    map_remove(&census->threads, (uint64_t)thread->files.tid);
    task_files_close(&thread->files);
    free(thread);
}

void census_remove(struct census *census, int pid) {
    struct watched_process *process = map_get_pointer(&census->processes, (uint64_t)pid);
    if (!process)
        return;
    vec_each (thread, &process->threads)
        free_thread(census, *thread);
    map_remove(&census->processes, (uint64_t)pid);
    vec_free(&process->threads);
    code_map_clear(&process->code);
    free(process);
}

void census_pause(struct census *census, bool paused) {
    census->paused = paused;
    map_each (entry, &census->threads) {
        struct watched_thread *thread = map_entry_pointer(entry);
        thread->fresh = true;
        thread->busy_until = UINT64_MAX;
    }
}

void census_tell_code(struct census *census, const struct watched_thread *thread) {
    struct watched_process *process = thread->process;
    char *listing = census->tells_programs
                        ? code_map_read(&process->code, process->pid, thread->files.tid)
                        : NULL;
    if (listing)
        code_map_take(&process->code, process->pid, listing, clock_monotonic(), false,
                      census->sink);
    free(listing);
}

static void tell_program(struct census *census, struct watched_thread *thread) {
    struct watched_process *process = thread->process;
    char *name = proc_thread_name(process->pid, process->pid);
    struct raw_event event = event_about(RAW_EXEC, process->pid, process->pid);
    event.text = name ? name : thread->status.name;
    event.was_running = thread->fresh && !process->program;
    raw_emit(census->sink, &event);
    free(name);
    process->program = thread->status.program;
    process->awaits_exec = false;
    code_map_clear(&process->code);
    census_tell_code(census, thread);
}

static bool read_status(struct census *census, struct watched_thread *thread) {
    struct watched_process *process = thread->process;
    struct task_status before = thread->status, *status = &thread->status;
    if (!task_read_status(&thread->files, status))
        return false;
    process->needs_listing |= (size_t)status->thread_count != process->threads.count;
    if (census->tells_programs && status->program && status->program != process->program)
        tell_program(census, thread);
    if (!text_equal(before.name, status->name) && !process->awaits_exec) {
        struct raw_event event = event_about(RAW_RENAME, process->pid, thread->files.tid);
        event.text = status->name;
        raw_emit(census->sink, &event);
    }
    return status->state != 'Z' && status->state != 'X';
}

static void keep_busy(struct watched_thread *thread, uint64_t now) {
    if (now > thread->busy_until)
        thread->busy_span = MIN_OF(thread->busy_span * 4, LONGEST_BUSY_SPAN);
    thread->busy_until = now + thread->busy_span;
}

static bool mark_gone(struct census *census, struct watched_thread *thread) {
    struct raw_event event = event_about(RAW_EXIT, thread->files.pid, thread->files.tid);
    if (!thread->gone && thread->status.state)
        raw_emit(census->sink, &event);
    thread->gone = true;
    return false;
}

bool census_examine(struct census *census, struct watched_thread *thread) {
    struct task_times before = thread->times, *times = &thread->times;
    if (!task_read_times(&thread->files, times))
        return mark_gone(census, thread);
    uint64_t now = clock_monotonic();
    bool ran = memcmp(&before, times, sizeof before) != 0 || thread->busy_until == UINT64_MAX ||
               thread->status.state == 'R';
    if ((ran || !times->turns) && !read_status(census, thread))
        return mark_gone(census, thread);
    if (ran)
        keep_busy(thread, now);
    /* A thread that execs takes the main one's place, and brings its own clocks. */
    thread->fresh |= thread->gone || times->running < before.running ||
                     times->runnable < before.runnable || thread->process->awaits_exec;
    thread->gone = false;
    struct task_times spent = {0};
    if (!thread->fresh)
        spent = (struct task_times){times->running - before.running,
                                    times->runnable - before.runnable, ran};
    thread->process->unexplained -= (int64_t)spent.running;
    if (census->paused || thread->process->awaits_exec)
        return true;
    if (census->wall)
        wait_watch(census, thread, spent, now);
    if (census->visit)
        census->visit(census, thread, spent.running);
    thread->fresh = false;
    return true;
}

static void add_children(struct census *census, const struct watched_thread *parent) {
    int_vec pids = {0};
    task_list_children(parent->files.pid, parent->files.tid, &pids);
    vec_each (pid, &pids) {
        if (map_get(&census->processes, (uint64_t)*pid) || *pid == getpid())
            continue;
        struct raw_event event = event_about(RAW_FORK, *pid, *pid);
        event.parent.pid = (uint32_t)parent->files.pid;
        event.parent.tid = (uint32_t)parent->files.tid;
        raw_emit(census->sink, &event);
        struct watched_process *process = add_process(census, *pid);
        process->whole = true;
        add_threads(census, process, census->paused);
    }
    vec_free(&pids);
}

/* A wait must be found before its thread is left alone, however late the looks come. */
static bool is_busy(const struct census *census, const struct watched_thread *thread,
                    uint64_t now) {
    return now <= thread->busy_until ||
           (census->wall && !census->paused && !thread->gone && !thread->waits.open);
}

/* Whether it has run. */
static bool look_at_thread(struct census *census, struct watched_thread *thread, uint64_t now) {
    struct task_times before = thread->times;
    bool ran = census_examine(census, thread) && thread->times.running != before.running;
    if (ran && census->finds_children && thread->process->whole)
        add_children(census, thread);
    if (!is_busy(census, thread, now))
        task_files_close(&thread->files);
    return ran;
}

static void look_at_idle(struct census *census, struct watched_process *process, size_t count,
                         uint64_t now) {
    for (size_t i = 0; i < count && i < process->threads.count; i++) {
        struct watched_thread *thread =
            process->threads.items[process->next_idle++ % process->threads.count];
        if (!is_busy(census, thread, now) || thread->busy_until == UINT64_MAX)
            look_at_thread(census, thread, now);
    }
}

/* A main thread that has ended stays until the whole process has, as the kernel keeps it too. */
static void free_gone(struct census *census, struct watched_process *process, bool ended) {
    size_t kept = 0;
    vec_each (place, &process->threads) {
        struct watched_thread *thread = *place;
        if (ended)
            mark_gone(census, thread);
        if (thread->gone && thread->files.tid != process->pid)
            free_thread(census, thread);
        else
            process->threads.items[kept++] = thread;
    }
    process->threads.count = kept;
}

/* The process's clock tells whether threads have run that were thought idle, or are not known. */
static void look_at_process(struct census *census, struct watched_process *process) {
    uint64_t before = process->cpu_time, now = clock_monotonic();
    bool exists = process_read_cpu_time(process->pid, &process->cpu_time), any_ran = false;
    bool ran = process->cpu_time != before;
    process->unexplained += (int64_t)(process->cpu_time - before);
    vec_each (thread, &process->threads)
        if (is_busy(census, *thread, now) || (!process->whole && ran))
            any_ran |= look_at_thread(census, *thread, now);
    bool in_doubt = process->unexplained > (any_ran ? (int64_t)census->interval / 2 : 0);
    free_gone(census, process, !exists);
    if (process->whole && (in_doubt || process->needs_listing)) {
        add_threads(census, process, census->paused);
        look_at_idle(census, process, SIZE_MAX, now);
        process->unexplained = MIN_OF(process->unexplained, 0); /* threads are read later */
    } else if (ran && census->wall) {
        look_at_idle(census, process, IDLE_THREADS_A_LOOK, now);
    }
    if (!exists)
        census_remove(census, process->pid);
}

static int_vec list_pids(const struct census *census) {
    int_vec pids = {0};
    map_each (entry, &census->processes)
        vec_push(&pids, (int)entry->key);
    return pids;
}

void census_look(struct census *census) {
    int_vec pids = list_pids(census);
    vec_each (pid, &pids)
        look_at_process(census, map_get_pointer(&census->processes, (uint64_t)*pid));
    vec_free(&pids);
}

void census_free(struct census *census) {
    int_vec pids = list_pids(census);
    vec_each (pid, &pids)
        census_remove(census, *pid);
    vec_free(&pids);
    map_free(&census->processes);
    map_free(&census->threads);
    vec_free(&census->stack);
}
