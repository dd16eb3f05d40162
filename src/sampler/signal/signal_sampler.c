#include "sampler/signal/signal_sampler.h"

#include "base/text.h"
#include "event/permissions.h"
#include "os/clock.h"
#include "sampler/signal/gaps.h"
#include "sampler/signal/host.h"
#include "sampler/signal/programs.h"
#include "sampler/watch/cpu_clock.h"
#include "sampler/watch/wait_watch.h"

#include <fcntl.h>
#include <sys/syscall.h>

#define DRAIN_INTERVAL (20 * MILLISECOND)
#define LOOK_INTERVAL (4 * MILLISECOND)
/* Records are stamped before they are complete, and waits are ended in the past. */
#define WRITE_DELAY (2 * MILLISECOND)
#define WALL_DELAY (8 * LOOK_INTERVAL)

enum { HIGHEST_FREQUENCY = 100000, NOTABLE_PERCENT = 2 };

struct signal_sampler {
    struct sampler sampler;
    struct raw_sink *sink;
    struct raw_sink relay; /* passes events on to `sink`, and sees to their mappings */
    struct cpu_clock clock;
    struct agent_host host;
    struct programs programs;
    struct census census;
    struct gaps gaps;
    uint64_t next_look, time_seen;
};

static struct signal_sampler *self_of(struct sampler *sampler) {
    return CONTAINER_OF(sampler, struct signal_sampler, sampler);
}

static void pass_on(struct raw_sink *sink, const struct raw_event *event) {
    struct signal_sampler *self = CONTAINER_OF(sink, struct signal_sampler, relay);
    if (event->kind == RAW_SAMPLE || event->kind == RAW_WAIT_STACK)
        programs_need_code(&self->programs, event);
    if (event->kind != RAW_MAP || !agent_host_holds(&self->host, &event->map)) {
        raw_emit(self->sink, event);
        return;
    }
    /* Only root could open a nameless file through the process that maps it. */
    struct raw_event reachable = *event;
    reachable.map.path = self->host.agent_path;
    reachable.map.name = "[perch]";
    reachable.was_running = true;
    raw_emit(self->sink, &reachable);
}

static void take_sample(struct signal_sampler *self, const struct record *record,
                        struct cursor stack) {
    struct raw_event event = {RAW_SAMPLE, record->pid, record->tid, MAX_OF(record->cpu, NO_CPU),
                              record->time};
    event.sample = (struct raw_sample){
        .mode = record->in_system ? MODE_SYSTEM : MODE_USER,
        .weight = (uint32_t)record->periods * self->clock.event.period,
        .registers = record->registers,
        .stack = {stack.next, record->stack_start, stack.left,
                  MIN_OF(record->beyond, (uint32_t)TRUNCATION_UNKNOWN)},
    };
    event.sample.registers.arch = ARCH_HOST;
    self->time_seen += event.sample.weight;
    if (event.sample.weight && cpu_clock_admits(&self->clock, &event))
        wait_watch_emit_sample(&self->census, &event);
}

static void take_record(void *context, const struct record *record, struct cursor bytes) {
    struct signal_sampler *self = context;
    if ((int)record->pid <= 0 || (int)record->tid <= 0 || record->kind > RECORD_GAP)
        return;
    if (record->kind == RECORD_GAP)
        gaps_add(&self->gaps, record->gap, record->name);
    else
        programs_take(&self->programs, record, bytes);
    if (record->kind == RECORD_SAMPLE)
        take_sample(self, record, bytes);
}

static uint64_t collect(struct signal_sampler *self, bool last) {
    struct area *area = self->host.area;
    uint64_t now = clock_monotonic();
    agent_host_drain(&self->host, now, take_record, self);
    raw_emit_tally(self->sink, 0, TALLY_LOST, atomic_exchange(&area->lost_samples, 0));
    raw_emit_tally(self->sink, 0, TALLY_LOST_RECORDS, atomic_exchange(&area->lost_records, 0));
    if (self->census.wall && self->clock.running && now >= self->next_look) {
        self->next_look = now + LOOK_INTERVAL / 2;
        census_look(&self->census);
    }
    uint64_t earliest = programs_catch_up(&self->programs, now, last);
    return MIN_OF(earliest, now - (self->census.wall ? WALL_DELAY : WRITE_DELAY));
}

static uint64_t drain(struct sampler *sampler) {
    return collect(self_of(sampler), false);
}

static void enable(struct sampler *sampler, bool on) {
    struct signal_sampler *self = self_of(sampler);
    self->host.area->state = on ? AREA_SAMPLING : AREA_PAUSED;
    if (cpu_clock_switch(&self->clock, on, self->sink))
        census_pause(&self->census, !on);
}

static bool attach(struct sampler *sampler, int command_pid, struct error *error) {
    struct signal_sampler *self = self_of(sampler);
    self->clock.command_pid = command_pid;
    enable(sampler, !self->clock.request->paused);
    return true;
}

static void stop(struct sampler *sampler) {
    struct signal_sampler *self = self_of(sampler);
    self->host.area->state = AREA_FINISHED;
    collect(self, true);
    cpu_clock_switch(&self->clock, false, self->sink);
    uint64_t used = self->clock.time_used;
    gaps_tell(&self->gaps, !used || self->time_seen < used - used / 100 * NOTABLE_PERCENT,
              self->sink);
}

static void free_sampler(struct sampler *sampler) {
    struct signal_sampler *self = self_of(sampler);
    programs_free(&self->programs);
    census_free(&self->census);
    gaps_free(&self->gaps);
    agent_host_close(&self->host);
    vec_free(&sampler->events);
    free(self);
}

/* One that is not there is left for exec to complain of. */
static bool check_command(const char *name, const struct area *area, struct error *error) {
    char *path = child_find_program(name);
    const char *obstacle = path ? gap_text(preload_judge(AT_FDCWD, path, area->loader)) : NULL;
    free(path);
    return !obstacle ||
           error_set(error, "%s %s, so nothing can be preloaded", path_basename(name), obstacle);
}

static bool check_calls(struct area *area, struct error *error) {
    area->timers_refused = permissions_filter_refuses(SYS_timer_create);
    area->reading_refused = permissions_filter_refuses(SYS_process_vm_readv);
    return !area->timers_refused || !permissions_filter_refuses(SYS_setitimer) ||
           error_set(error, "a seccomp filter refuses both timer_create and setitimer");
}

static bool prepare(struct signal_sampler *self, const struct sampling_request *request,
                    struct error *error) {
    if (!cpu_clock_plan(&self->clock, request, HIGHEST_FREQUENCY, HIGHEST_FREQUENCY, error))
        return false;
    if (request->target->kind != TARGET_COMMAND)
        return error_set(error, "it cannot enter a process that is already running");
    return agent_host_open(&self->host, request->ring_size, error) &&
           check_calls(self->host.area, error) &&
           check_command(request->command[0], self->host.area, error);
}

static struct sampler *open_sampler(const struct sampling_request *request, struct raw_sink *sink,
                                    string_vec *environment, struct error *error) {
    struct signal_sampler *self = xcalloc(1, sizeof *self);
    self->host = (struct agent_host){-1, -1};
    if (!prepare(self, request, error)) {
        free_sampler(&self->sampler);
        return NULL;
    }
    self->sampler = (struct sampler){&signal_sampler_kind, .fd = -1,
                                     .interval = request->wall ? LOOK_INTERVAL : DRAIN_INTERVAL};
    vec_push(&self->sampler.events, self->clock.event);
    self->sink = sink;
    self->relay.take = pass_on;
    self->census = (struct census){&self->relay, LOOK_INTERVAL, request->wall};
    self->programs =
        (struct programs){&self->relay, self->host.area, request->wall ? &self->census : NULL};
    self->host.area->period = self->clock.event.period;
    self->host.area->follows_children = request->target->inherit;
    agent_host_announce(&self->host, environment);
    return &self->sampler;
}

const struct sampler_kind signal_sampler_kind = {"signal", open_sampler, attach,      drain,
                                                 enable,   stop,         free_sampler};
