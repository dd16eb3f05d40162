#include "sampler/bpf/cut_waits.h"

#include "base/units.h"
#include "os/clock.h"
#include "os/process_memory.h"
#include "sampler/bpf/shared.h"

#define LONG_WAIT (2 * MILLISECOND)

struct cut_wait {
    size_t whole_size;
    struct raw_event event; /* without the stack's bytes */
};

static void forget(struct cut_waits *waits, uint32_t tid) {
    struct cut_wait *wait = map_get_pointer(&waits->by_tid, tid);
    if (wait)
        map_remove(&waits->by_tid, tid);
    free(wait);
}

void cut_waits_note(struct cut_waits *waits, const struct raw_event *event, size_t whole_size) {
    forget(waits, event->tid);
    if (!whole_size)
        return;
    struct raw_event bare = *event;
    bare.sample.stack.size = 0;
    struct cut_wait *wait = xmalloc(offsetof(struct cut_wait, event) + raw_event_size(&bare));
    wait->whole_size = whole_size;
    raw_event_copy(&wait->event, &bare);
    map_put_pointer(&waits->by_tid, event->tid, wait);
}

static void complete(struct cut_waits *waits, const struct cut_wait *wait, struct raw_sink *sink) {
    struct raw_event event = wait->event;
    struct stack_copy *stack = &event.sample.stack;
    vec_reserve(&waits->bytes, wait->whole_size);
    stack->bytes = waits->bytes.items;
    stack->size =
        process_memory_read((int)event.tid, stack->start, waits->bytes.items, wait->whole_size);
    stack->beyond =
        wait->whole_size < COPIED_STACK_LIMIT ? TRUNCATION_OTHER_STACK : TRUNCATION_STACK_LIMIT;
    event.sample.completes = event.time;
    event.time = clock_monotonic();
    if (stack->size == wait->whole_size)
        raw_emit(sink, &event);
}

void cut_waits_complete(struct cut_waits *waits, struct raw_sink *sink) {
    u32_vec done = {0};
    map_each (entry, &waits->by_tid) {
        const struct cut_wait *wait = map_entry_pointer(entry);
        if (wait->event.time + LONG_WAIT > clock_monotonic())
            continue;
        complete(waits, wait, sink);
        vec_push(&done, wait->event.tid);
    }
    vec_each (tid, &done)
        forget(waits, *tid);
    vec_free(&done);
}

void cut_waits_free(struct cut_waits *waits) {
    map_each (entry, &waits->by_tid)
        free(map_entry_pointer(entry));
    map_free(&waits->by_tid);
    vec_free(&waits->bytes);
}
