/* Choosing tasks, and counting samples in a chained hash table. */
#include "perch_port.h"

enum {
    ONE_SAMPLE = 1 << PERCH_COUNT_SHIFT,
    SCAN_WORDS = 48,
    WORD_LIMIT = 0x7fff,
    LEAST_PLACES = 4
};

static uint32_t hash_code(const struct perch_rtos_config *config) {
    uint32_t hash = 0;
    for (uint32_t at = perch_address(config->code_start); at + 4 <= perch_address(config->code_end);
         at += 4)
        hash = (hash << 5 | hash >> 27) + *perch_words_at(at);
    return hash;
}

/* Volatile, or the compiler would make it a call of memset. */
__attribute__((noinline)) void perch_clear(volatile void *memory, size_t size) {
    for (volatile uint8_t *byte = memory; size; size--)
        *byte++ = 0;
}

bool perch_rtos_open(struct perch_rtos *profiler, const struct perch_rtos_config *config,
                     uint32_t *memory, size_t words) {
    profiler->running = false;
    perch_clear(profiler, sizeof *profiler);
    if (words < PERCH_RTOS_WORDS(LEAST_PLACES) || !config->write || !config->period_ns ||
        perch_address(config->code_end) < perch_address(config->code_start) + PERCH_CALL_SIZE_LIMIT)
        return false;
    if (words > WORD_LIMIT)
        words = WORD_LIMIT;
    /* A bucket for every four to eight places. */
    uint32_t buckets = 1;
    while (buckets * PERCH_RTOS_WORDS(8) <= words)
        buckets *= 2;
    perch_clear(memory, buckets * sizeof *profiler->table);
    profiler->table = (uint16_t *)memory;
    profiler->next = profiler->buckets = (uint16_t)buckets;
    profiler->last = (uint16_t)(2 * words - PERCH_PLACE_STEP);
    profiler->code_hash = hash_code(config);
    profiler->config = config;
    return true;
}

void perch_rtos_start(struct perch_rtos *profiler) {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    profiler->running = profiler->config != NULL;
}

void perch_rtos_stop(struct perch_rtos *profiler) {
    profiler->running = false;
}

void perch_rtos_close(struct perch_rtos *profiler) {
    perch_rtos_stop(profiler);
    perch_rtos_save(profiler);
    profiler->config = NULL;
}

/* Slots are freed in place, so the handler never sees a task twice or not at all. */
static __attribute__((noinline)) volatile uint8_t *real_time_slot(struct perch_rtos *profiler,
                                                                  int task) {
    for (unsigned i = 0; i < PERCH_REAL_TIME_LIMIT; i++)
        if (profiler->real_time[i] == task)
            return &profiler->real_time[i];
    return NULL;
}

bool perch_rtos_add_task(struct perch_rtos *profiler, int task, enum perch_rtos_time time) {
    if (task == PERCH_ALL_TASKS && time == PERCH_CPU_TIME) {
        for (unsigned i = 0; i < sizeof profiler->chosen; i++)
            profiler->chosen[i] = 0xff;
        return true;
    }
    if (task <= 0 || task >= PERCH_TASK_LIMIT)
        return false;
    if (time == PERCH_REAL_TIME && !real_time_slot(profiler, task)) {
        volatile uint8_t *slot = real_time_slot(profiler, 0);
        if (!slot)
            return false;
        *slot = (uint8_t)task;
        if (slot >= profiler->real_time + profiler->real_time_count)
            profiler->real_time_count++;
    }
    profiler->chosen[task / 8] |= (uint8_t)(1 << task % 8);
    return true;
}

void perch_rtos_remove_task(struct perch_rtos *profiler, int task) {
    if (task == PERCH_ALL_TASKS) {
        /* The three members follow one another. */
        perch_clear(&profiler->real_time_count,
                    1 + sizeof profiler->real_time + sizeof profiler->chosen);
    } else if (task > 0 && task < PERCH_TASK_LIMIT) {
        volatile uint8_t *slot = real_time_slot(profiler, task);
        if (slot)
            *slot = 0;
        profiler->chosen[task / 8] &= (uint8_t) ~(1 << task % 8);
    }
}

static inline __attribute__((always_inline)) bool in_kernel(const struct perch_rtos_config *config,
                                                            uint32_t address) {
    return address < perch_address(config->kernel_end) &&
           address >= perch_address(config->kernel_start);
}

/* The return address of the call into the kernel, or 0. Stacks hold stale return addresses too, so
 * one after any other call is only a last resort: what it called may have jumped to the kernel. */
static __attribute__((noinline)) uint32_t find_caller(const struct perch_rtos_config *config,
                                                      const struct perch_context *context) {
    const uint32_t *next = perch_words_at(context->frame.sp);
    const uint32_t *end = next + perch_stack_words(config, context, SCAN_WORDS);
    uint32_t first = perch_address(config->code_start) + PERCH_CALL_SIZE_LIMIT;
    uint32_t span = perch_address(config->code_end) - first, last_resort = 0;
    for (uint32_t word = context->frame.link;; word = *next++) {
        if (word - first <= span && !in_kernel(config, word)) {
            uint32_t target = perch_port_call_target(word);
            if (target > PERCH_INDIRECT_CALL && in_kernel(config, target))
                return word;
            if (target != PERCH_NO_CALL && !last_resort)
                last_resort = word;
        }
        if (next == end)
            return last_resort;
    }
}

/* A place whose count is at its limit is left alone, and begun again. */
static bool count_place(struct perch_rtos *profiler, uint32_t tally, uint32_t pc, uint32_t caller) {
    uint16_t *table = profiler->table;
    uint16_t *bucket = &table[((pc + caller) / 2 + tally) & (profiler->buckets - 1u)];
    struct perch_place *place;
    for (uint32_t index = *bucket; index; index = place->next) {
        place = (struct perch_place *)&table[index];
        if (place->pc != pc || place->caller != caller)
            continue;
        uint32_t more = place->tally + ONE_SAMPLE;
        if (more >= ONE_SAMPLE && (more ^ tally) << (32 - PERCH_COUNT_SHIFT) == 0) {
            place->tally = more;
            return true;
        }
    }
    if (profiler->next > profiler->last)
        return false;
    place = (struct perch_place *)&table[profiler->next];
    place->tally = tally;
    place->pc = pc;
    place->caller = caller;
    place->next = *bucket;
    *bucket = profiler->next;
    profiler->next += PERCH_PLACE_STEP;
    return true;
}

static bool keep(struct perch_rtos *profiler, uint32_t tally, uint32_t caller,
                 const struct perch_context *context) {
    if (profiler->saving)
        return false;
    if (profiler->callers && profiler->callers->keep(profiler, tally, caller, context))
        return true;
    while (!count_place(profiler, tally, context->pc, caller)) {
        if (!(profiler->config->flags & PERCH_FLUSH_WHEN_FULL))
            return false;
        perch_rtos_save(profiler);
    }
    return true;
}

static void record(struct perch_rtos *profiler, uint32_t task, enum perch_state state,
                   const struct perch_context *context) {
    uint32_t mode = context->mode, caller = 0;
    if (!task) {
        mode = mode == PERCH_MODE_INTERRUPT ? mode : PERCH_MODE_IDLE;
    } else if (mode >= PERCH_MODE_INTERRUPT) {
        mode = PERCH_MODE_INTERRUPT;
    } else if (in_kernel(profiler->config, context->frame.pc)) {
        mode = PERCH_MODE_SYSTEM;
        caller = find_caller(profiler->config, context);
    } else if (mode == PERCH_MODE_SYSTEM) {
        caller = context->frame.pc;
    }
    uint32_t tally = ONE_SAMPLE | state << PERCH_STATE_SHIFT | mode << PERCH_MODE_SHIFT | task;
    if (!keep(profiler, tally, caller, context))
        profiler->dropped++;
    profiler->taken[state]++;
}

/* One loop takes the resting tasks and, last, the current one, so that record has one caller and is
 * inlined: that keeps a sample within its budget of instructions. */
void perch_rtos_sample(struct perch_rtos *profiler) {
    if (!profiler->running)
        return;
    uint32_t current = perch_port_current_task();
    enum perch_state current_state = PERCH_STATE_RUNNING;
    for (int slot = profiler->real_time_count - 1; slot >= -1; slot--) {
        struct perch_context context;
        enum perch_state state = current_state;
        uint32_t task;
        if (slot < 0) {
            task = current < PERCH_TASK_LIMIT ? current : PERCH_TASK_LIMIT;
            if (!(profiler->chosen[task / 8] >> task % 8 & 1))
                return;
            perch_port_interrupted(profiler->config, &context);
        } else {
            task = profiler->real_time[slot];
            if (task && task == current)
                current_state = PERCH_STATE_RUNNING_REAL;
            state = task && task != current ? perch_port_resting_task(task, &context) : 0;
            if (!state)
                continue;
        }
        record(profiler, task, state, &context);
    }
}
