#include "cortex_m.h"

enum { FRAME_LR = 5, FRAME_PC, FRAME_XPSR, BASIC_FRAME_WORDS, FLOAT_FRAME_WORDS = 26 };
enum { RETURN_TO_PSP = 1 << 2, RETURN_WITHOUT_FLOAT = 1 << 4 };
enum { XPSR_EXCEPTION = 0x1ff, XPSR_PADDED_SHIFT = 9, SVCALL = 11, PENDSV = 14 };

const uint8_t perch_port_arch = PERCH_ARCH_THUMB;
const struct perch_cortex_m_entry *perch_cortex_m_latest_entry;

static const uint32_t *process_stack(void) {
    const uint32_t *psp;
    __asm__("mrs %0, psp" : "=r"(psp));
    return psp;
}

void perch_cortex_m_unstack(struct perch_context *context, const uint32_t *frame,
                            uint32_t exc_return, uint32_t r7) {
    uint32_t words = exc_return & RETURN_WITHOUT_FLOAT ? BASIC_FRAME_WORDS : FLOAT_FRAME_WORDS;
    context->mode = PERCH_MODE_USER;
    context->pc = context->frame.pc = frame[FRAME_PC];
    context->frame.link = frame[FRAME_LR];
    context->frame.sp = perch_address(frame + words + (frame[FRAME_XPSR] >> XPSR_PADDED_SHIFT & 1));
    context->frame.fp = r7;
}

/* The handler of the trap has the only record of its frame's size. But the processor points FPCAR
 * at the floating-point part of the latest frame that has one. */
static uint32_t kind_of_trap_frame(const uint32_t *frame) {
#ifdef __ARM_FP
    const volatile uint32_t *fpcar = (const volatile uint32_t *)0xe000ef38;
    return *fpcar == perch_address(frame + BASIC_FRAME_WORDS) ? 0 : RETURN_WITHOUT_FLOAT;
#else
    (void)frame;
    return RETURN_WITHOUT_FLOAT;
#endif
}

static void enter_trap(const struct perch_rtos_config *config, struct perch_context *context) {
    uint32_t pc = context->pc;
    if (config->flags & PERCH_PROCESS_STACK)
        perch_cortex_m_unstack(context, process_stack(), kind_of_trap_frame(process_stack()), 0);
    else
        context->frame.pc = context->frame.sp = context->frame.link = 0;
    context->pc = pc;
    context->mode = PERCH_MODE_SYSTEM;
}

/* Flattened, since it runs with every sample. */
__attribute__((flatten)) void perch_port_interrupted(const struct perch_rtos_config *config,
                                                     struct perch_context *context) {
    const struct perch_cortex_m_entry *entry = perch_cortex_m_latest_entry;
    const uint32_t *frame = (const uint32_t *)(entry + 1);
    if (entry->exc_return & RETURN_TO_PSP)
        frame = process_stack();
    uint32_t exception = frame[FRAME_XPSR] & XPSR_EXCEPTION;
    perch_cortex_m_unstack(context, frame, entry->exc_return, entry->r7);
    if (!exception)
        return;
    if (exception == SVCALL)
        enter_trap(config, context);
    else
        context->mode = exception == PENDSV ? PERCH_MODE_IDLE : PERCH_MODE_INTERRUPT;
}

uint32_t perch_port_call_target(uint32_t return_address) {
    if (!(return_address & 1))
        return PERCH_NO_CALL;
    const uint16_t *after = (const uint16_t *)(uintptr_t)(return_address - 1);
    uint32_t first = after[-2], second = after[-1];
    if (first >> 11 != 0x1e || (second & 0xd000) != 0xd000)
        return (second & 0xff87) == 0x4780 ? PERCH_INDIRECT_CALL : PERCH_NO_CALL;
    /* BL. Up to 4 MB away, its two J bits are set and the rest is a signed number. */
    uint32_t offset = (uint32_t)((int32_t)(first << 21) >> 9) | (second & 0x7ff) << 1;
    return return_address + (offset ^ (~second & 0x2000) << 10 ^ (~second & 0x800) << 11);
}
