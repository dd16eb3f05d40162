/* Stack snapshots, kept one after another until the next save. */
#include "perch_port.h"

/* The words of a snapshot. Those before SIZE are its frame's payload. */
enum { TALLY, PC, CALLER, FRAME_PC, LINK, SP, FP, SIZE, STACK };

enum { ONE_SAMPLE = 1 << PERCH_COUNT_SHIFT };

static bool same_words(const uint32_t *a, const uint32_t *b, uint32_t count) {
    while (count && *a++ == *b++)
        count--;
    return !count;
}

/* Volatile, or the compiler would make it a call of memcpy. */
static void copy_words(volatile uint32_t *to, const uint32_t *from, uint32_t count) {
    while (count--)
        *to++ = *from++;
}

/* A task that waits gives the same snapshot again and again. */
static bool count_again(uint32_t *latest, const uint32_t *head) {
    if (!latest || (latest[TALLY] ^ head[TALLY]) % ONE_SAMPLE ||
        latest[TALLY] + ONE_SAMPLE < latest[TALLY] ||
        !same_words(latest + PC, head + PC, STACK - PC) ||
        !same_words(latest + STACK, perch_words_at(head[SP]), head[SIZE]))
        return false;
    latest[TALLY] += ONE_SAMPLE;
    return true;
}

static bool has_room(const struct perch_rtos_callers *callers, uint32_t size) {
    return (uint32_t)(callers->end - callers->next) >= STACK + size;
}

static bool keep(struct perch_rtos *profiler, uint32_t tally, uint32_t caller,
                 const struct perch_context *context) {
    struct perch_rtos_callers *callers = profiler->callers;
    uint32_t size = perch_stack_words(profiler->config, context, callers->depth);
    if (!size || (tally >> PERCH_MODE_SHIFT & 3) == PERCH_MODE_IDLE)
        return false;
    const uint32_t head[STACK] = {tally,
                                  context->pc,
                                  caller,
                                  context->frame.pc,
                                  context->frame.link,
                                  context->frame.sp,
                                  context->frame.fp,
                                  size};
    uint32_t **latest = &callers->latest[tally % PERCH_REAL_TIME_LIMIT];
    if (count_again(*latest, head))
        return true;
    if (!has_room(callers, size) && callers->next != callers->start &&
        profiler->config->flags & PERCH_FLUSH_WHEN_FULL)
        perch_rtos_save(profiler);
    if (!has_room(callers, size))
        return false;
    *latest = callers->next;
    copy_words(*latest, head, STACK);
    copy_words(*latest + STACK, perch_words_at(head[SP]), size);
    callers->next += STACK + size;
    return true;
}

static void empty(struct perch_rtos_callers *callers) {
    callers->next = callers->start;
    perch_clear(callers->latest, sizeof callers->latest);
}

static void save(struct perch_rtos *profiler) {
    struct perch_rtos_callers *callers = profiler->callers;
    for (const uint32_t *at = callers->start; at < callers->next; at += STACK + at[SIZE]) {
        perch_write_frame(profiler, PERCH_FRAME_SNAPSHOT, at, SIZE);
        for (uint32_t done = 0; done < at[SIZE]; done += PERCH_PAYLOAD_WORDS) {
            uint32_t left = at[SIZE] - done;
            perch_write_frame(profiler, PERCH_FRAME_STACK, at + STACK + done,
                              left < PERCH_PAYLOAD_WORDS ? left : PERCH_PAYLOAD_WORDS);
        }
    }
    empty(callers);
}

void perch_rtos_keep_callers(struct perch_rtos *profiler, struct perch_rtos_callers *callers,
                             uint32_t *memory, size_t words, uint32_t depth) {
    callers->keep = keep;
    callers->save = save;
    callers->start = memory;
    callers->end = memory + words;
    callers->depth = depth;
    empty(callers);
    profiler->callers = callers;
}
