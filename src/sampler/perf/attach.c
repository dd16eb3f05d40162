/* Opens every channel on every CPU, for a command, for running threads or for the whole machine. */
#include "os/clock.h"
#include "os/proc.h"
#include "os/wakeup.h"
#include "sampler/perf/state.h"
#include "sampler/proc_scan.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ATTACH_TIME_LIMIT (2 * SECOND)
/* A fork inherits events a little before its child is listed and its record is stamped, or much
 * earlier if it is preempted. That is allowed for only at first, so that every attach ends. */
#define FORK_TIME MILLISECOND
#define PREEMPTED_FORK_TIME (20 * MILLISECOND)
#define PATIENT_TIME (200 * MILLISECOND)

/* A listing can miss a thread while others end. */
enum { QUIET_ROUNDS = 2 };

enum opened_channels { OPEN_ALL, OPEN_PROBES, OPEN_TASKS };

struct opening {
    struct event_place place;
    enum opened_channels which;
};

struct coverage {
    struct map since; /* from a thread to the time from which its children inherit every event */
    uint64_t patient_until;
    uint64_t doubt_until; /* a fork that has missed the events may yet show */
};

static bool is_wanted(const struct channel *channel, const struct cpu_rings *rings,
                      enum opened_channels which) {
    if (channel->role == CHANNEL_CPU_CLOCK || (which == OPEN_PROBES && !channel->event->probe) ||
        (which == OPEN_TASKS && channel->role != CHANNEL_TASKS))
        return false;
    bool everywhere = channel->role == CHANNEL_TASKS || channel->role == CHANNEL_SWITCHES;
    return everywhere || (rings->sampled && event_is_on_cpu(channel->event, rings->cpu));
}

bool counter_connect(struct perf_sampler *self, int fd, uint32_t channel,
                     const struct cpu_rings *rings) {
    bool has_stacks = channel_takes_stacks(&self->channels.items[channel]);
    vec_push(&self->counters, (struct counter){fd, channel});
    uint64_t *id = &vec_last(&self->counters).id;
    if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, has_stacks ? rings->samples.fd : rings->tasks.fd) !=
            0 ||
        ioctl(fd, PERF_EVENT_IOC_ID, id) != 0)
        return false;
    map_put(&self->channel_by_id, *id, (uint64_t)channel + 1);
    return true;
}

static struct perf_event_attr attr_for(const struct perf_sampler *self,
                                       const struct channel *channel, enum opened_channels which) {
    struct perf_event_attr attr = channel->attr;
    if (which == OPEN_PROBES) {
        attr.disabled = !self->enabled;
        attr.enable_on_exec = 0;
    }
    if (channel->role == CHANNEL_TASKS && self->request->target->tids.count && !attr.inherit)
        attr.inherit = attr.inherit_thread = self->inherits_threads;
    return attr;
}

static bool open_channel(struct perf_sampler *self, uint32_t index, const struct cpu_rings *rings,
                         struct opening opening, struct error *error) {
    const struct channel *channel = &self->channels.items[index];
    struct perf_event_attr attr = attr_for(self, channel, opening.which);
    int fd = event_open(channel->event, &attr, opening.place);
    if (fd < 0) {
        const struct event *blamed =
            channel->role == CHANNEL_SAMPLES ? channel->event : &self->events->items[0];
        return event_explain_refusal(blamed, &attr, opening.place, errno, error);
    }
    if (self->hooks && channel_takes_stacks(channel) && !self->hooks->opened(self, fd)) {
        int errnum = errno;
        close(fd);
        return error_system(error, errnum, "cannot attach BPF to %s", channel->event->name);
    }
    return counter_connect(self, fd, index, rings) ||
           error_system(error, errno, "cannot connect %s to its ring", channel->event->name);
}

/* Its leader's descriptor among the counters from `first` on, or -1. A group's members need not be
 * neighbours: probes, and each type of core, make groups of their own. */
static int group_fd_of(const struct perf_sampler *self, uint32_t index, size_t first) {
    const struct channel *channel = &self->channels.items[index];
    if (channel->role != CHANNEL_SAMPLES || channel->event->leader == index)
        return -1;
    for (size_t i = first; i < self->counters.count; i++)
        if (self->counters.items[i].channel == channel->event->leader)
            return self->counters.items[i].fd;
    return -1;
}

static bool open_on_cpu(struct perf_sampler *self, const struct cpu_rings *rings,
                        struct opening opening, struct error *error) {
    size_t first = self->counters.count;
    opening.place.cpu = rings->cpu;
    for (uint32_t i = 0; i < self->channels.count; i++) {
        opening.place.group_fd = group_fd_of(self, i, first);
        if (is_wanted(&self->channels.items[i], rings, opening.which) &&
            !open_channel(self, i, rings, opening, error))
            return false;
    }
    return true;
}

static bool open_everywhere(struct perf_sampler *self, struct opening opening,
                            struct error *error) {
    vec_each (rings, &self->rings)
        if (!open_on_cpu(self, rings, opening, error))
            return false;
    return true;
}

/* A thread that has ended meanwhile is no failure. */
static bool open_on_task(struct perf_sampler *self, int tid, enum opened_channels which,
                         struct error *error) {
    return open_everywhere(self, (struct opening){{.pid = tid}, which}, error) ||
           error->errnum == ESRCH;
}

static int by_time(const void *a, const void *b) {
    return ORDER_OF(((const struct birth *)a)->time, ((const struct birth *)b)->time);
}

static void cover_heirs(struct perf_sampler *self, struct coverage *coverage) {
    drain_task_rings(self);
    vec_sort(&self->births, by_time);
    vec_each (birth, &self->births) {
        uint64_t since = map_get(&coverage->since, birth->parent_tid);
        if (since && since <= birth->time)
            map_put(&coverage->since, birth->tid, birth->time);
    }
    self->births.count = 0;
}

/* For a thread whose events have just been opened. One that sleeps is not within a fork. */
static void cover(struct coverage *coverage, int tid) {
    struct proc_info thread;
    bool may_be_forking = proc_read(tid, &thread) && (thread.state == 'R' || thread.state == 'D');
    uint64_t since = clock_monotonic();
    if (may_be_forking) {
        since += since < coverage->patient_until ? PREEMPTED_FORK_TIME : FORK_TIME;
        coverage->doubt_until = MAX_OF(coverage->doubt_until, since);
    }
    map_put(&coverage->since, (uint64_t)tid, since);
}

static bool attach_new_tasks(struct perf_sampler *self, struct coverage *coverage,
                             task_list *attached, struct error *error) {
    task_list tasks = {0};
    target_list_tasks(self->request->target, &tasks);
    cover_heirs(self, coverage);
    bool opened = true;
    for (size_t i = 0; i < tasks.count && opened; i++) {
        struct task_id task = tasks.items[i];
        if (self->hooks)
            self->hooks->found(self, task.tid);
        if (map_get(&coverage->since, (uint64_t)task.tid))
            continue;
        vec_push(attached, task);
        opened = open_on_task(self, task.tid, OPEN_ALL, error);
        cover(coverage, task.tid);
    }
    vec_free(&tasks);
    return opened;
}

/* A thread that has no events yet may start another, so the list is read until it has no news. */
static bool attach_to_tasks(struct perf_sampler *self, task_list *attached, struct error *error) {
    struct coverage coverage = {.patient_until = clock_monotonic() + PATIENT_TIME};
    bool opened = true;
    uint64_t deadline = 0;
    self->attaching = self->duplicates.possible = true;
    for (int quiet = 0; quiet < QUIET_ROUNDS && opened;) {
        size_t before = attached->count;
        if (quiet)
            wait_for_any(NULL, 0, coverage.doubt_until);
        opened = attach_new_tasks(self, &coverage, attached, error);
        quiet = attached->count == before ? quiet + 1 : 0;
        deadline = deadline ? deadline : clock_monotonic() + ATTACH_TIME_LIMIT;
        if (!quiet && clock_monotonic() > deadline) {
            raw_emit_note(self->sink, "threads started faster than perch could attach to them, so "
                                      "some may be missing; -G sees them all");
            break;
        }
    }
    self->attaching = false;
    vec_free(&self->births);
    map_free(&coverage.since);
    return opened && (self->counters.count ||
                      error_set(error, "the process ended before perch could attach"));
}

/* Any thread of a process may change the code that a chosen thread runs. */
static bool watch_siblings(struct perf_sampler *self, const task_list *attached,
                           struct error *error) {
    struct map watched = {0};
    int_vec tids = {0};
    vec_each (task, attached)
        map_put(&watched, (uint64_t)task->tid, true);
    vec_each (tid, &self->request->target->tids)
        proc_list_threads(proc_process_of(*tid), &tids);
    bool opened = true;
    for (size_t i = 0; i < tids.count && opened; i++) {
        if (!map_get(&watched, (uint64_t)tids.items[i]))
            opened = open_on_task(self, tids.items[i], OPEN_TASKS, error);
        map_put(&watched, (uint64_t)tids.items[i], true);
    }
    vec_free(&tids);
    map_free(&watched);
    return opened;
}

static bool attach_to_cpus(struct perf_sampler *self, task_list *tasks, struct error *error) {
    const struct target *target = self->request->target;
    struct event_place place = {.pid = target->cgroup_fd,
                                .flags = target->cgroup_fd < 0 ? 0 : PERF_FLAG_PID_CGROUP};
    if (!open_everywhere(self, (struct opening){place}, error))
        return false;
    target_list_tasks(target, tasks);
    return true;
}

bool counters_attach(struct perf_sampler *self, struct error *error) {
    /* What /proc says is dated before the events open, so that their records overrule it. */
    uint64_t before = clock_monotonic();
    enum target_kind kind = self->request->target->kind;
    task_list tasks = {0};
    self->closer = self->has_probes ? closer_new() : NULL;
    bool attached = kind == TARGET_COMMAND
                        ? open_everywhere(self, (struct opening){{.pid = self->command_pid}}, error)
                    : kind == TARGET_TASKS ? attach_to_tasks(self, &tasks, error) &&
                                                 watch_siblings(self, &tasks, error)
                                           : attach_to_cpus(self, &tasks, error);
    if (attached)
        scan_tasks(&tasks, before, self->sink);
    if (attached && self->kernel_allowed)
        scan_kernel_modules(before, self->sink);
    vec_free(&tasks);
    return attached;
}

void counter_add_reading(const struct counter *counter, struct channel_reading *sum) {
    struct channel_reading reading = {0};
    if (read(counter->fd, &reading, sizeof reading) > 0) {
        sum->count += reading.count;
        sum->lost += reading.lost;
    }
}

static void remove_probes(struct perf_sampler *self, int tid) {
    size_t kept = 0;
    vec_each (counter, &self->counters) {
        if (!counter->late_tid || counter->late_tid != tid) {
            self->counters.items[kept++] = *counter;
            continue;
        }
        counter_add_reading(counter, &self->channels.items[counter->channel].retired);
        vec_push(&self->retired_ids, counter->id);
        closer_take(self->closer, counter->fd);
    }
    self->counters.count = kept;
}

static void add_probes(struct perf_sampler *self, int tid) {
    struct error error = {0};
    size_t first = self->counters.count;
    if (!open_on_task(self, tid, OPEN_PROBES, &error))
        raw_emit_note(self->sink, error.message);
    for (size_t i = first; i < self->counters.count; i++)
        self->counters.items[i].late_tid = tid;
}

/* Ends come first: nothing opens on a thread that has ended, and its tid may be a new one's. */
void counters_update_probes(struct perf_sampler *self) {
    vec_each (tid, &self->ended_tids)
        remove_probes(self, (int)*tid);
    self->ended_tids.count = 0;
    vec_each (task, &self->new_tasks)
        add_probes(self, task->tid);
    if (self->new_tasks.count && !self->probes_were_late) {
        raw_emit_note(self->sink,
                      "a new thread or process gets its probes a moment after it starts, so its "
                      "first hits may be missing; -G or -a sees them all");
        self->probes_were_late = true;
    }
    self->new_tasks.count = 0;
}
