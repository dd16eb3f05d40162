#include "sampler/blocked_thread.h"
#include "sampler/perf/state.h"

/* A thread's last switch, in the value of a map: its time, and whether a stack is still wanted. */
enum { WANTS_STACK = 1 };

static uint64_t key_of(const struct raw_event *event) {
    return map_pair(event->pid, event->tid);
}

/* Rings are read one after the other, so an older switch may come after a newer one. */
void waits_note_switch(struct perf_sampler *self, const struct raw_event *event) {
    if (event->time << 1 > map_get(&self->switches, key_of(event)))
        map_put(&self->switches, key_of(event), event->time << 1 | (event->state == STATE_WAITING));
}

static void read_stack(struct perf_sampler *self, int pid, int tid, uint64_t since_last_look) {
    struct raw_event event;
    enum blocked_outcome outcome = blocked_thread_read(pid, tid, &self->stack_bytes, &event);
    if (outcome == BLOCKED_READ) {
        event.sample.weight = since_last_look;
        raw_emit(self->sink, &event);
    }
    if (outcome == BLOCKED_DENIED && !self->told_stacks_denied) {
        raw_emit_note(self->sink, "some waits have no stack, as perch may not trace their process: "
                                  "start it under perch, or run perch as root");
        self->told_stacks_denied = true;
    }
}

void waits_poll(struct perf_sampler *self, uint64_t now) {
    uint64_t since_last_look = self->looked_at ? now - self->looked_at : 0;
    self->looked_at = now;
    map_each (entry, &self->switches)
        if (entry->value & WANTS_STACK)
            read_stack(self, (int)(entry->key >> 32), (int)(uint32_t)entry->key, since_last_look);
    map_free(&self->switches);
}

void waits_read_all(struct perf_sampler *self) {
    struct target target = *self->request->target;
    if (target.kind == TARGET_COMMAND) {
        target.kind = TARGET_TASKS;
        target.pids = (int_vec){&self->command_pid, 1, 1};
    }
    task_list tasks = {0};
    target_list_tasks(&target, &tasks);
    vec_each (task, &tasks)
        read_stack(self, task->pid, task->tid, 0);
    vec_free(&tasks);
}
