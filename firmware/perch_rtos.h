/* A sampling profiler for firmware: freestanding C11, with no heap and no libc. It is for one core.
 * Call everything but perch_rtos_sample from one task at a time. See docs/firmware.md. */
#ifndef PERCH_RTOS_H
#define PERCH_RTOS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    PERCH_TASK_LIMIT = 255, /* tasks with this id or a higher one are counted as one */
    PERCH_REAL_TIME_LIMIT = 8,
    PERCH_ALL_TASKS = -1,
};

enum perch_rtos_flag {
    PERCH_TEXT = 1 << 0,            /* save as lines that survive a serial console */
    PERCH_FLUSH_WHEN_FULL = 1 << 1, /* save from the sampling handler, rather than drop samples */
    PERCH_PROCESS_STACK = 1 << 2,   /* Cortex-M: whoever executes SVC runs on the process stack */
};

enum perch_rtos_time { PERCH_CPU_TIME, PERCH_REAL_TIME };

/* It must outlive the profiler, and may be in ROM. Take the addresses from the linker script. */
struct perch_rtos_config {
    uint32_t period_ns;
    uint32_t flags;
    const void *code_start, *code_end;     /* all code; aligned to 4, readable and never changed */
    const void *kernel_start, *kernel_end; /* the part of it that is the kernel, if any */
    const void *stack_end;                 /* no stack is read at or above this address */
    /* Gets one whole frame or line at a time. */
    void (*write)(void *context, const void *bytes, size_t size);
    void *context;
};

/* The members of these structs are private. */
struct perch_rtos {
    const struct perch_rtos_config *config;
    struct perch_rtos_callers *callers;
    uint16_t *table;              /* the buckets, then the places */
    uint16_t buckets, next, last; /* indexes of the first place, the first free one and the last */
    uint16_t sequence;
    volatile bool running, saving;
    bool has_saved;
    volatile uint8_t real_time_count, real_time[PERCH_REAL_TIME_LIMIT];
    volatile uint8_t chosen[(PERCH_TASK_LIMIT + 1) / 8];
    uint32_t code_hash, dropped, taken[4]; /* by state */
};

struct perch_context;

struct perch_rtos_callers {
    bool (*keep)(struct perch_rtos *, uint32_t tally, uint32_t caller,
                 const struct perch_context *);
    void (*save)(struct perch_rtos *);
    uint32_t *start, *next, *end, *latest[PERCH_REAL_TIME_LIMIT];
    uint32_t depth;
};

/* The words of memory for a table of that many distinct places; up to 9,000 are used. */
#define PERCH_RTOS_WORDS(places) (((places)*29 + 7) / 8)

/* Begins a run, stopped and with no task chosen. Reads all the code once, so that the host can tell
 * whether its symbols fit. False if `config` is incomplete or the memory holds under 4 places. */
bool perch_rtos_open(struct perch_rtos *profiler, const struct perch_rtos_config *config,
                     uint32_t *memory, size_t words);
void perch_rtos_start(struct perch_rtos *profiler);
void perch_rtos_stop(struct perch_rtos *profiler);
/* Writes the counts and empties the table. The host adds up the saves of a run. Samples that fall
 * due meanwhile are counted as dropped. */
void perch_rtos_save(struct perch_rtos *profiler);
/* Stops and saves. The memory is the caller's again. */
void perch_rtos_close(struct perch_rtos *profiler);

/* Chooses a task, at any time. With PERCH_REAL_TIME it is also sampled while it does not run.
 * PERCH_ALL_TASKS, for CPU time only, takes in idle time and tasks yet to be made. False for a bad
 * id, or for more than PERCH_REAL_TIME_LIMIT tasks in real time. */
bool perch_rtos_add_task(struct perch_rtos *profiler, int task, enum perch_rtos_time time);
/* What has been counted stays. Takes PERCH_ALL_TASKS too. */
void perch_rtos_remove_task(struct perch_rtos *profiler, int task);

/* For the periodic handler. Does nothing while the profiler is stopped, or zeroed and not open. */
void perch_rtos_sample(struct perch_rtos *profiler);

/* Keeps the top `depth` words of the stack with each sample, for the host to unwind. Once `memory`
 * is full, and unless PERCH_FLUSH_WHEN_FULL is set, samples are counted without their callers.
 * Call it between open and start. Needs perch_callers.c. */
void perch_rtos_keep_callers(struct perch_rtos *profiler, struct perch_rtos_callers *callers,
                             uint32_t *memory, size_t words, uint32_t depth);

#ifdef __cplusplus
}
#endif

#endif
