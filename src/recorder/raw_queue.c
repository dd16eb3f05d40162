#include "recorder/raw_queue.h"

#include "base/prefetch.h"
#include "recorder/stack_delta.h"

#include <pthread.h>

/* Buffers come in powers of two and are used again, so a steady stream allocates nothing. */
enum { SMALLEST_BUFFER = 512, SIZE_CLASSES = 32 };

/* Most of a large stack is as it was at the thread's last sample. Keeping only what differs lets
 * ten times as many samples wait while the unwinding thread is held up, and is no slower. */
enum { SMALLEST_SHARED_STACK = 4096, BASE_COUNT = 256, DELTA_SIZES_PER_BASE = 4 };

/* The draining side writes it, and it is constant from then on but for `users`. */
struct held {
    unsigned size_class, users;
    struct held *base; /* if the event's stack is a delta, the sample that it differs from */
    size_t stack_size; /* and its size in full */
    struct raw_event event;
};

struct base {
    struct held *held;
    size_t delta_bytes; /* of all that were made from it */
};

struct entry {
    uint64_t time, arrival;
    struct held *held;
};

typedef VEC(struct entry) entry_vec;

struct raw_queue {
    /* The draining side's. */
    struct raw_sink sink;
    entry_vec fresh;
    VEC(struct held *) spare[SIZE_CLASSES];
    struct base bases[BASE_COUNT];
    struct buffer delta;
    size_t limit, bytes_out, bytes_spare, bytes_fresh;
    uint64_t arrivals;
    u64_vec dropped; /* samples of each event since the last publish */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    entry_vec published, returned;
    uint64_t watermark;
    bool has_news;

    /* The unwinding side's. */
    entry_vec pending;
    struct buffer stack;
};

static size_t class_size(unsigned size_class) {
    return (size_t)SMALLEST_BUFFER << size_class;
}

static void move_entries(entry_vec *to, entry_vec *from, size_t count) {
    for (size_t i = 0; i < count; i++)
        vec_push(to, from->items[i]);
    vec_remove(from, 0, count);
}

static void count_dropped(struct raw_queue *queue, uint32_t event) {
    if (event >= queue->dropped.count)
        vec_resize(&queue->dropped, (size_t)event + 1);
    queue->dropped.items[event]++;
}

static struct held *take_buffer(struct raw_queue *queue, unsigned size_class) {
    queue->bytes_out += class_size(size_class);
    if (!queue->spare[size_class].count)
        return xmalloc(class_size(size_class));
    queue->bytes_spare -= class_size(size_class);
    return queue->spare[size_class].items[--queue->spare[size_class].count];
}

static struct held *hold(struct raw_queue *queue, const struct raw_event *event) {
    unsigned size_class = 0;
    for (size_t size = offsetof(struct held, event) + raw_event_size(event);
         class_size(size_class) < size;)
        size_class++;
    struct held *held = take_buffer(queue, size_class);
    held->size_class = size_class;
    held->users = 1;
    held->base = NULL;
    raw_event_copy(&held->event, event);
    queue->bytes_fresh += class_size(size_class);
    return held;
}

static struct base *base_for(struct raw_queue *queue, const struct raw_event *event) {
    return &queue->bases[event->tid % BASE_COUNT];
}

/* Deltas grow as the thread moves on, so once they add up, a sample in full becomes the base. */
static struct held *hold_large_sample(struct raw_queue *queue, const struct raw_event *event) {
    struct base *base = base_for(queue, event);
    const struct stack_copy *stack = &event->sample.stack;
    if (!base->held || base->delta_bytes > DELTA_SIZES_PER_BASE * stack->size ||
        !stack_delta_make(&base->held->event.sample.stack, stack, stack->size / 2, &queue->delta)) {
        *base = (struct base){hold(queue, event)};
        return base->held;
    }
    struct raw_event reduced = *event;
    reduced.sample.stack.bytes = queue->delta.items;
    reduced.sample.stack.size = queue->delta.count;
    struct held *held = hold(queue, &reduced);
    held->base = base->held;
    held->stack_size = stack->size;
    base->held->users++;
    base->delta_bytes += queue->delta.count;
    return held;
}

static void take(struct raw_sink *sink, const struct raw_event *event) {
    struct raw_queue *queue = CONTAINER_OF(sink, struct raw_queue, sink);
    bool is_sample = event->kind == RAW_SAMPLE || event->kind == RAW_WAIT_STACK;
    if (is_sample && queue->bytes_out >= queue->limit) {
        count_dropped(queue, event->sample.event);
        return;
    }
    bool is_large = is_sample && event->sample.stack.size >= SMALLEST_SHARED_STACK;
    struct held *held = is_large ? hold_large_sample(queue, event) : hold(queue, event);
    vec_push(&queue->fresh, (struct entry){event->time, queue->arrivals++, held});
}

static void release(struct raw_queue *queue, struct held *held) {
    if (!held || --held->users)
        return;
    release(queue, held->base);
    if (base_for(queue, &held->event)->held == held)
        base_for(queue, &held->event)->held = NULL;
    size_t size = class_size(held->size_class);
    queue->bytes_out -= size;
    if (queue->bytes_spare > queue->limit / 4) {
        free(held);
        return;
    }
    queue->bytes_spare += size;
    vec_push(&queue->spare[held->size_class], held);
}

static void recycle(struct raw_queue *queue, entry_vec *entries) {
    for (size_t i = 0; i < entries->count; i++) {
        if (i + PREFETCH_DISTANCE < entries->count)
            prefetch(entries->items[i + PREFETCH_DISTANCE].held);
        release(queue, entries->items[i].held);
    }
    entries->count = 0;
}

static void forget(struct raw_sink *sink) {
    struct raw_queue *queue = CONTAINER_OF(sink, struct raw_queue, sink);
    recycle(queue, &queue->fresh);
}

struct raw_queue *raw_queue_new(size_t limit) {
    struct raw_queue *queue = xcalloc(1, sizeof *queue);
    queue->sink = (struct raw_sink){take, forget};
    queue->limit = limit;
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->changed, NULL);
    return queue;
}

static void free_entries(struct raw_queue *queue, entry_vec *entries) {
    recycle(queue, entries);
    vec_free(entries);
}

void raw_queue_free(struct raw_queue *queue) {
    if (!queue)
        return;
    free_entries(queue, &queue->fresh);
    free_entries(queue, &queue->published);
    free_entries(queue, &queue->returned);
    free_entries(queue, &queue->pending);
    for (unsigned size_class = 0; size_class < SIZE_CLASSES; size_class++) {
        vec_each (buffer, &queue->spare[size_class])
            free(*buffer);
        vec_free(&queue->spare[size_class]);
    }
    vec_free(&queue->dropped);
    vec_free(&queue->delta);
    vec_free(&queue->stack);
    pthread_cond_destroy(&queue->changed);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
}

struct raw_sink *raw_queue_sink(struct raw_queue *queue) {
    return &queue->sink;
}

bool raw_queue_has_news(const struct raw_queue *queue) {
    return queue->fresh.count || queue->dropped.count;
}

size_t raw_queue_fresh_bytes(const struct raw_queue *queue) {
    return queue->bytes_fresh;
}

void raw_queue_publish(struct raw_queue *queue, uint64_t watermark) {
    for (uint32_t event = 0; event < queue->dropped.count; event++)
        raw_emit_tally(&queue->sink, event, TALLY_LOST, queue->dropped.items[event]);
    queue->dropped.count = queue->bytes_fresh = 0;
    pthread_mutex_lock(&queue->lock);
    move_entries(&queue->published, &queue->fresh, queue->fresh.count);
    recycle(queue, &queue->returned);
    queue->watermark = watermark;
    queue->has_news = true;
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_signal(&queue->changed);
}

static int by_time(const void *a_pointer, const void *b_pointer) {
    const struct entry *a = a_pointer, *b = b_pointer;
    return a->time != b->time ? ORDER_OF(a->time, b->time) : ORDER_OF(a->arrival, b->arrival);
}

static void deliver(struct raw_queue *queue, const struct held *held, struct raw_sink *sink) {
    if (!held->base) {
        raw_emit(sink, &held->event);
        return;
    }
    struct raw_event event = held->event;
    struct stack_copy *stack = &event.sample.stack;
    vec_reserve(&queue->stack, held->stack_size);
    stack_delta_apply(&held->base->event.sample.stack, cursor_over(stack->bytes, stack->size),
                      stack->start, queue->stack.items);
    stack->bytes = queue->stack.items;
    stack->size = held->stack_size;
    raw_emit(sink, &event);
}

uint64_t raw_queue_deliver(struct raw_queue *queue, struct raw_sink *sink) {
    pthread_mutex_lock(&queue->lock);
    while (!queue->has_news)
        pthread_cond_wait(&queue->changed, &queue->lock);
    queue->has_news = false;
    move_entries(&queue->pending, &queue->published, queue->published.count);
    uint64_t watermark = queue->watermark;
    pthread_mutex_unlock(&queue->lock);

    vec_sort(&queue->pending, by_time);
    size_t done = 0;
    for (; done < queue->pending.count && queue->pending.items[done].time <= watermark; done++) {
        if (done + 1 < queue->pending.count)
            PREFETCH(queue->pending.items[done + 1].held);
        deliver(queue, queue->pending.items[done].held, sink);
    }

    pthread_mutex_lock(&queue->lock);
    move_entries(&queue->returned, &queue->pending, done);
    pthread_mutex_unlock(&queue->lock);
    return watermark;
}
