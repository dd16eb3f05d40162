#include "sampler/ptrace/ptrace_sampler.h"

#include "os/proc.h"
#include "sampler/ptrace/tracee.h"
#include "sampler/ptrace/tracer.h"

struct ptrace_sampler {
    struct sampler sampler;
    struct raw_sink *sink;
    struct cpu_clock clock;
    struct tracer *tracer;
};

static struct ptrace_sampler *self_of(struct sampler *sampler) {
    return CONTAINER_OF(sampler, struct ptrace_sampler, sampler);
}

static uint64_t drain(struct sampler *sampler) {
    return tracer_drain(self_of(sampler)->tracer, self_of(sampler)->sink);
}

static void enable(struct sampler *sampler, bool on) {
    struct ptrace_sampler *self = self_of(sampler);
    tracer_enable(self->tracer, on);
    cpu_clock_switch(&self->clock, on, self->sink);
    sampler->interval = on ? 2 * self->clock.event.period : 0;
}

/* A main thread that has ended cannot be traced, so any thread will do. */
static bool may_trace_process(const task_list *tasks, int pid, struct error *error) {
    struct proc_info info;
    vec_each (task, tasks)
        if (task->pid == pid && proc_read(task->tid, &info) && info.state != 'Z')
            return tracee_try(task->tid, error);
    return error_set(error, "process %d has ended", pid);
}

static bool attach_tasks(struct ptrace_sampler *self, struct error *error) {
    const struct target *target = self->clock.request->target;
    task_list tasks = {0};
    target_list_tasks(target, &tasks);
    bool allowed = true;
    vec_each (pid, &target->pids)
        allowed = allowed && may_trace_process(&tasks, *pid, error);
    vec_each (tid, &target->tids)
        allowed = allowed && tracee_try(*tid, error);
    vec_each (task, &tasks)
        tracer_add(
            self->tracer,
            (struct task_id){task->pid, id_list_has(&target->tids, task->tid) ? task->tid : 0},
            false);
    vec_free(&tasks);
    return allowed;
}

static bool attach(struct sampler *sampler, int command_pid, struct error *error) {
    struct ptrace_sampler *self = self_of(sampler);
    const struct sampling_request *request = self->clock.request;
    bool is_command = request->target->kind == TARGET_COMMAND;
    self->clock.command_pid = command_pid;
    self->tracer = tracer_new(&self->clock, self->clock.event.period);
    if (!(is_command ? tracee_try(command_pid, error) : attach_tasks(self, error)))
        return false;
    if (is_command)
        tracer_add(self->tracer, (struct task_id){command_pid}, true);
    if (!tracer_start(self->tracer, error))
        return false;
    enable(sampler, !request->paused);
    return true;
}

static void stop(struct sampler *sampler) {
    tracer_stop(self_of(sampler)->tracer);
    drain(sampler);
    enable(sampler, false);
}

static void free_sampler(struct sampler *sampler) {
    tracer_free(self_of(sampler)->tracer);
    vec_free(&sampler->events);
    free(self_of(sampler));
}

static struct sampler *open_sampler(const struct sampling_request *request, struct raw_sink *sink,
                                    string_vec *environment, struct error *error) {
    struct cpu_clock clock;
    if (!cpu_clock_plan(&clock, request, TRACER_USUAL_FREQUENCY, TRACER_HIGHEST_FREQUENCY, error))
        return NULL;
    struct ptrace_sampler *self = xcalloc(1, sizeof *self);
    *self = (struct ptrace_sampler){{&ptrace_sampler_kind, .fd = -1}, sink, clock};
    vec_push(&self->sampler.events, clock.event);
    return &self->sampler;
}

const struct sampler_kind ptrace_sampler_kind = {"ptrace", open_sampler, attach,      drain,
                                                 enable,   stop,         free_sampler};
