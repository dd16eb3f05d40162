#include "recorder/raw_queue.h"
#include "unit.h"

struct seen {
    struct raw_sink sink;
    u64_vec times;
    uint64_t samples, maps, lost;
};

static void take(struct raw_sink *sink, const struct raw_event *event) {
    struct seen *seen = CONTAINER_OF(sink, struct seen, sink);
    if (event->kind == RAW_TALLY) {
        seen->lost += event->tally.amount;
        return;
    }
    if (event->kind == RAW_SAMPLE)
        assert_int_equal(event->sample.stack.bytes[event->sample.stack.size - 1],
                         (uint8_t)event->time);
    else
        assert_string_equal(event->map.path, "/lib/a.so");
    seen->samples += event->kind == RAW_SAMPLE;
    seen->maps += event->kind == RAW_MAP;
    vec_push(&seen->times, event->time);
}

static void emit_sample(struct raw_queue *queue, uint64_t time) {
    uint8_t stack[3000];
    memset(stack, (uint8_t)time, sizeof stack);
    raw_emit(raw_queue_sink(queue), &(struct raw_event){RAW_SAMPLE, .time = time,
                                                        .sample.stack = {stack, 0, sizeof stack}});
}

static void events_wait_for_the_watermark_and_come_in_order(void **state) {
    struct raw_queue *queue = raw_queue_new(SIZE_MAX);
    struct seen seen = {{take}};
    emit_sample(queue, 30);
    emit_sample(queue, 10);
    raw_queue_publish(queue, 15);
    assert_int_equal(raw_queue_deliver(queue, &seen.sink), 15);
    assert_int_equal(seen.times.count, 1);
    emit_sample(queue, 20);
    raw_queue_publish(queue, 30);
    raw_queue_deliver(queue, &seen.sink);
    require(seen.times.count == 3);
    assert_memory_equal(seen.times.items, ((uint64_t[]){10, 20, 30}), 3 * sizeof(uint64_t));
    vec_free(&seen.times);
    raw_queue_free(queue);
}

static void overload_drops_and_counts_samples_but_no_mapping(void **state) {
    struct raw_queue *queue = raw_queue_new(64 * 1024);
    struct seen seen = {{take}};
    for (uint64_t time = 1; time <= 100; time++) {
        emit_sample(queue, time);
        raw_emit(raw_queue_sink(queue),
                 &(struct raw_event){RAW_MAP, .time = time, .map.path = "/lib/a.so"});
    }
    raw_queue_publish(queue, 100);
    raw_queue_deliver(queue, &seen.sink);
    assert_in_range(seen.lost, 50, 99);
    assert_int_equal(seen.samples + seen.lost, 100);
    assert_int_equal(seen.maps, 100);
    vec_free(&seen.times);
    raw_queue_free(queue);
}

enum { STACK_TOP = 1 << 20, LARGEST_STACK = 50000 };

/* Stacks of changing size that share most bytes, by address, with others of their thread. */
static struct stack_copy large_stack(uint64_t time, uint8_t *bytes) {
    size_t size = LARGEST_STACK - time * 7919 % 3000;
    struct stack_copy stack = {bytes, STACK_TOP - size - time % 3 * 100, size};
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)((stack.start + i) * 2654435761U >> 13);
    bytes[time * 104729 % size] ^= (uint8_t)time | 1;
    bytes[size - 1] ^= (uint8_t)time;
    return stack;
}

static void take_large(struct raw_sink *sink, const struct raw_event *event) {
    uint8_t bytes[LARGEST_STACK];
    require(event->kind == RAW_SAMPLE);
    struct stack_copy expected = large_stack(event->time, bytes);
    assert_int_equal(event->sample.stack.start, expected.start);
    require(event->sample.stack.size == expected.size);
    assert_memory_equal(event->sample.stack.bytes, bytes, expected.size);
    CONTAINER_OF(sink, struct seen, sink)->samples++;
}

static void similar_stacks_take_little_room_and_come_back_exactly(void **state) {
    enum { BATCH = 200 };
    struct raw_queue *queue = raw_queue_new(BATCH * LARGEST_STACK / 3);
    struct seen seen = {{take_large}};
    uint8_t bytes[LARGEST_STACK];
    for (uint64_t time = 1; time <= 3 * BATCH; time++) {
        raw_emit(raw_queue_sink(queue),
                 &(struct raw_event){RAW_SAMPLE, .tid = time % 2, .time = time,
                                     .sample.stack = large_stack(time, bytes)});
        if (time % BATCH == 0) {
            /* Some stay behind, and outlive the samples that they differ from. */
            raw_queue_publish(queue, time - 5);
            raw_queue_deliver(queue, &seen.sink);
        }
    }
    assert_int_equal(seen.samples, 3 * BATCH - 5);
    raw_queue_free(queue);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_wait_for_the_watermark_and_come_in_order),
        cmocka_unit_test(overload_drops_and_counts_samples_but_no_mapping),
        cmocka_unit_test(similar_stacks_take_little_room_and_come_back_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
