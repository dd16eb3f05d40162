#include "recorder/raw_queue.h"

#include <pthread.h>

/* Buffers come in powers of two and are used again, so a steady stream allocates nothing. */
enum { SMALLEST_BUFFER = 512, SIZE_CLASSES = 32 };

struct entry {
    uint64_t time, arrival;
    struct raw_event *event;
    unsigned size_class;
};

typedef VEC(struct entry) entry_vec;

struct raw_queue {
    /* The draining side's. */
    struct raw_sink sink;
    entry_vec fresh;
    VEC(struct raw_event *) spare[SIZE_CLASSES];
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

static struct raw_event *take_buffer(struct raw_queue *queue, unsigned size_class) {
    queue->bytes_out += class_size(size_class);
    if (!queue->spare[size_class].count)
        return xmalloc(class_size(size_class));
    queue->bytes_spare -= class_size(size_class);
    return queue->spare[size_class].items[--queue->spare[size_class].count];
}

static void take(struct raw_sink *sink, const struct raw_event *event) {
    struct raw_queue *queue = CONTAINER_OF(sink, struct raw_queue, sink);
    if (queue->bytes_out >= queue->limit &&
        (event->kind == RAW_SAMPLE || event->kind == RAW_WAIT_STACK)) {
        count_dropped(queue, event->sample.event);
        return;
    }
    struct entry entry = {event->time, queue->arrivals++};
    for (size_t size = raw_event_size(event); class_size(entry.size_class) < size;)
        entry.size_class++;
    entry.event = take_buffer(queue, entry.size_class);
    raw_event_copy(entry.event, event);
    vec_push(&queue->fresh, entry);
    queue->bytes_fresh += class_size(entry.size_class);
}

static void recycle(struct raw_queue *queue, entry_vec *entries) {
    vec_each (entry, entries) {
        size_t size = class_size(entry->size_class);
        queue->bytes_out -= size;
        if (queue->bytes_spare > queue->limit / 4) {
            free(entry->event);
            continue;
        }
        queue->bytes_spare += size;
        vec_push(&queue->spare[entry->size_class], entry->event);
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

static void free_entries(entry_vec *entries) {
    vec_each (entry, entries)
        free(entry->event);
    vec_free(entries);
}

void raw_queue_free(struct raw_queue *queue) {
    if (!queue)
        return;
    free_entries(&queue->fresh);
    free_entries(&queue->published);
    free_entries(&queue->returned);
    free_entries(&queue->pending);
    for (unsigned size_class = 0; size_class < SIZE_CLASSES; size_class++) {
        vec_each (buffer, &queue->spare[size_class])
            free(*buffer);
        vec_free(&queue->spare[size_class]);
    }
    vec_free(&queue->dropped);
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
    for (; done < queue->pending.count && queue->pending.items[done].time <= watermark; done++)
        raw_emit(sink, queue->pending.items[done].event);

    pthread_mutex_lock(&queue->lock);
    move_entries(&queue->returned, &queue->pending, done);
    pthread_mutex_unlock(&queue->lock);
    return watermark;
}
