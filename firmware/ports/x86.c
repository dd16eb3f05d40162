#include "x86.h"

enum { RING_MASK = 3, CALL_RELATIVE = 0xe8, GROUP_5 = 0xff, OPERATION_MASK = 0x38, CALL = 0x10 };

const uint8_t perch_port_arch = PERCH_ARCH_X86;

static struct {
    const struct perch_x86_frame *timer, *system_call;
    bool nested;
} latest_entry;

void perch_x86_enter(const struct perch_x86_frame *timer, const struct perch_x86_frame *system_call,
                     bool nested) {
    latest_entry.timer = timer;
    latest_entry.system_call = nested ? NULL : system_call;
    latest_entry.nested = nested;
}

void perch_x86_unstack(const struct perch_x86_frame *latest,
                       const struct perch_x86_frame *system_call, struct perch_context *context) {
    const struct perch_x86_frame *frame = system_call ? system_call : latest;
    context->pc = latest->eip;
    context->mode = system_call ? PERCH_MODE_SYSTEM : PERCH_MODE_USER;
    context->frame.pc = frame->eip;
    context->frame.link = 0;
    context->frame.sp = frame->cs & RING_MASK ? frame->esp : perch_address(&frame->esp);
    context->frame.fp = frame->ebp;
}

void perch_port_interrupted(const struct perch_rtos_config *config, struct perch_context *context) {
    (void)config;
    perch_x86_unstack(latest_entry.timer, latest_entry.system_call, context);
    if (latest_entry.nested)
        context->mode = PERCH_MODE_INTERRUPT;
}

uint32_t perch_port_call_target(uint32_t return_address) {
    const uint8_t *after = (const uint8_t *)(uintptr_t)return_address;
    if (after[-5] == CALL_RELATIVE)
        return return_address +
               (after[-4] | after[-3] << 8 | after[-2] << 16 | (uint32_t)after[-1] << 24);
    for (int size = 2; size < PERCH_CALL_SIZE_LIMIT; size++)
        if (after[-size] == GROUP_5 && (after[1 - size] & OPERATION_MASK) == CALL)
            return PERCH_INDIRECT_CALL;
    return PERCH_NO_CALL;
}
