#include "sampler/watch/cpu_clock.h"

#include "base/map.h"
#include "event/event.h"
#include "os/clock.h"
#include "os/proc.h"
#include "sampler/watch/task_files.h"

#include <sys/resource.h>
#include <unistd.h>

static bool is_cpu_time(const struct event *event) {
    return event->attr.type == PERF_TYPE_SOFTWARE && event->counts_time && !event->tool;
}

static bool check_request(const struct sampling_request *request, struct error *error) {
    if (request->target->kind == TARGET_CPUS || request->target->cgroup)
        return error_set(error, "it follows processes, not whole CPUs or cgroups");
    vec_each (event, request->events)
        if (!is_cpu_time(event) || event != request->events->items || event->attr.exclude_user)
            return error_set(error, "it samples one clock without the kernel's frames, not %s",
                             event->name);
    return true;
}

static uint64_t nanoseconds_of(struct timeval time) {
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_usec * MICROSECOND;
}

static uint64_t reaped_time(void) {
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    return nanoseconds_of(usage.ru_utime) + nanoseconds_of(usage.ru_stime);
}

static void set_rate(struct cpu_clock *clock, const struct perf_event_attr *terms,
                     uint64_t usual_limit, uint64_t limit) {
    const struct sampling_request *request = clock->request;
    uint64_t period = request->period, frequency = request->frequency;
    if (terms->sample_period) {
        period = terms->freq ? 0 : terms->sample_period;
        frequency = terms->freq ? terms->sample_freq : 0;
    }
    if (!period && !frequency)
        frequency = MIN_OF(request->usual_frequency, usual_limit);
    clock->event.frequency = MIN_OF(frequency, limit);
    clock->event.period = MAX_OF(frequency ? SECOND / frequency : period, SECOND / limit);
}

bool cpu_clock_plan(struct cpu_clock *clock, const struct sampling_request *request,
                    uint64_t usual_limit, uint64_t limit, struct error *error) {
    static const struct event usual = {.name = "cpu-clock"};
    const struct event *event = request->events->count ? request->events->items : &usual;
    *clock = (struct cpu_clock){request, .reaped_before = reaped_time()};
    clock->event = (struct profile_event){
        .name = request->wall ? "wall-clock" : event->name,
        .unit = UNIT_NANOSECONDS,
        .flags =
            (request->wall ? EVENT_WALL : 0) | (event->attr.exclude_kernel ? EVENT_USER_ONLY : 0),
    };
    set_rate(clock, &event->attr, usual_limit, limit);
    return check_request(request, error);
}

bool cpu_clock_admits(const struct cpu_clock *clock, const struct raw_event *sample) {
    const struct target *target = clock->request->target;
    return !(clock->event.flags & EVENT_USER_ONLY && sample->sample.mode != MODE_USER) &&
           (!target->cpus_chosen || cpu_list_has(&target->cpus, sample->cpu));
}

/* The time of the children that it has waited for. The living ones are added to `pids`. */
static uint64_t time_of_children(int pid, int_vec *pids) {
    struct task_files files = task_files_of(pid, pid);
    struct task_status status = {0};
    task_read_status(&files, &status);
    task_files_close(&files);
    int_vec tids = {0};
    proc_list_threads(pid, &tids);
    vec_each (tid, &tids)
        task_list_children(pid, *tid, pids);
    vec_free(&tids);
    return status.reaped_time;
}

static uint64_t time_of_processes(int_vec *pids, bool inherit) {
    struct map seen = {0};
    uint64_t sum = 0, own;
    map_put(&seen, (uint64_t)getpid(), true);
    for (size_t i = 0; i < pids->count; i++) {
        int pid = pids->items[i];
        if (!map_get(&seen, (uint64_t)pid) && process_read_cpu_time(pid, &own))
            sum += own + (inherit ? time_of_children(pid, pids) : 0);
        map_put(&seen, (uint64_t)pid, true);
    }
    map_free(&seen);
    return sum;
}

static uint64_t time_of_thread(int tid) {
    struct task_files files = task_files_of(tid, tid);
    struct task_times times = {0};
    task_read_times(&files, &times);
    task_files_close(&files);
    return times.running;
}

/* Too little if a process has ended that is not perch's child, nor that of one that is counted. */
static uint64_t time_used(const struct cpu_clock *clock) {
    const struct target *target = clock->request->target;
    int_vec pids = {0};
    uint64_t sum = 0;
    if (target->kind == TARGET_COMMAND) {
        vec_push(&pids, clock->command_pid);
        sum = target->inherit ? reaped_time() - clock->reaped_before : 0;
    }
    vec_each (pid, &target->pids)
        vec_push(&pids, *pid);
    vec_each (tid, &target->tids)
        if (!id_list_has(&target->pids, proc_process_of(*tid)))
            sum += time_of_thread(*tid);
    sum += time_of_processes(&pids, target->inherit);
    vec_free(&pids);
    return sum;
}

bool cpu_clock_switch(struct cpu_clock *clock, bool on, struct raw_sink *sink) {
    if (on == clock->running)
        return false;
    clock->running = on;
    uint64_t used = clock->request->target->cpus_chosen ? 0 : time_used(clock);
    if (!on) {
        raw_emit(sink, &(struct raw_event){.kind = RAW_PAUSE, .time = clock_monotonic()});
        uint64_t since = used - MIN_OF(used, clock->used_at_start);
        raw_emit_tally(sink, 0, TALLY_TOTAL, since);
        clock->time_used += since;
    }
    clock->used_at_start = used;
    return true;
}
