/* What the profiler needs of a processor and of a kernel. Link one port of each kind. Any of these
 * functions may be called from the sampling handler, so none may wait. */
#ifndef PERCH_PORT_H
#define PERCH_PORT_H

#include "perch_capture.h"
#include "perch_rtos.h"

/* Where a task or a handler is. */
struct perch_context {
    uint32_t pc;
    /* PERCH_MODE_USER also for kernel code that was called as a plain function, which the core
     * tells by its address. PERCH_MODE_SYSTEM only within a trap. PERCH_MODE_IDLE for a dispatcher
     * that is where the kernel idles: it counts as an interrupt while a task is current. */
    enum perch_mode mode;
    /* The registers that callers are found from: those saved on entry to the system call within a
     * trap, and else those at `pc`. An `sp` of 0 means that they are unknown. */
    struct {
        uint32_t pc, link, sp, fp;
    } frame;
};

/* The processor's port. */

extern const uint8_t perch_port_arch; /* an enum perch_arch */
/* Describes what the sampling interrupt interrupted. */
void perch_port_interrupted(const struct perch_rtos_config *config, struct perch_context *context);

enum { PERCH_NO_CALL, PERCH_INDIRECT_CALL };
enum { PERCH_CALL_SIZE_LIMIT = 8 };
/* What the instruction before `return_address` calls, or one of the above. The address is in the
 * code, and at least PERCH_CALL_SIZE_LIMIT bytes after its start. */
uint32_t perch_port_call_target(uint32_t return_address);

/* The kernel's port. */

/* The id of the current task, or 0 if there is none. */
uint32_t perch_port_current_task(void);
/* For a task other than the current one: PERCH_STATE_RUNNABLE or PERCH_STATE_WAITING, with
 * `context` filled in; or PERCH_STATE_RUNNING (0) if it is dormant or does not exist. */
enum perch_state perch_port_resting_task(uint32_t task, struct perch_context *context);

struct perch_task {
    uint32_t entry; /* the address of its function, or 0 */
    char name[16];  /* padded with zeros; if empty, the host names it after its function */
};

/* `description` comes zeroed. False if there is no such task. */
bool perch_port_describe_task(uint32_t task, struct perch_task *description);

/* For ports and the core. */

/* In 14 bytes, which is what lets 64 of them and the profiler fit in a kilobyte. */
struct __attribute__((packed, aligned(2), may_alias)) perch_place {
    uint32_t tally, pc, caller;
    uint16_t next; /* in its bucket, as an index of the table; 0 at the end */
};

enum { PERCH_PLACE_STEP = sizeof(struct perch_place) / sizeof(uint16_t) };

static inline uint32_t perch_address(const void *pointer) {
    return (uint32_t)(uintptr_t)pointer;
}

static inline const uint32_t *perch_words_at(uint32_t address) {
    return (const uint32_t *)(uintptr_t)address;
}

/* How many words may be read at the context's sp, up to `limit`. */
static inline uint32_t perch_stack_words(const struct perch_rtos_config *config,
                                         const struct perch_context *context, uint32_t limit) {
    uint32_t sp = context->frame.sp, end = perch_address(config->stack_end);
    uint32_t words = sp && sp < end && sp % 4 == 0 ? (end - sp) / 4 : 0;
    return words < limit ? words : limit;
}

void perch_clear(volatile void *memory, size_t size);
/* Writes a frame of at most PERCH_PAYLOAD_WORDS words. */
void perch_write_frame(struct perch_rtos *profiler, enum perch_frame type, const void *payload,
                       uint32_t words);

#endif
