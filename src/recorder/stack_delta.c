/* A delta is a series of runs. Each gives the number of its own bytes and of the base's that follow
 * them, and then its own. */
#include "recorder/stack_delta.h"

enum { BLOCK_SIZE = 256 };

static bool is_shared(const struct stack_copy *base, const struct stack_copy *stack, size_t offset,
                      size_t size) {
    uint64_t in_base = stack->start + offset - base->start;
    return in_base < base->size && size <= base->size - in_base &&
           memcmp(base->bytes + in_base, stack->bytes + offset, size) == 0;
}

/* The first offset from `offset` on where a block is not as `shared` says. */
static size_t end_of_run(const struct stack_copy *base, const struct stack_copy *stack,
                         size_t offset, bool shared) {
    for (size_t size; offset < stack->size; offset += size) {
        size = MIN_OF(BLOCK_SIZE - (stack->start + offset) % BLOCK_SIZE, stack->size - offset);
        if (is_shared(base, stack, offset, size) != shared)
            break;
    }
    return offset;
}

bool stack_delta_make(const struct stack_copy *base, const struct stack_copy *stack, size_t limit,
                      struct buffer *delta) {
    delta->count = 0;
    for (size_t offset = 0; offset < stack->size;) {
        size_t own_end = end_of_run(base, stack, offset, false),
               shared_end = end_of_run(base, stack, own_end, true);
        uint32_t sizes[] = {(uint32_t)(own_end - offset), (uint32_t)(shared_end - own_end)};
        if (delta->count + sizeof sizes + sizes[0] > limit)
            return false;
        buffer_append(delta, sizes, sizeof sizes);
        buffer_append(delta, stack->bytes + offset, sizes[0]);
        offset = shared_end;
    }
    return true;
}

void stack_delta_apply(const struct stack_copy *base, struct cursor delta, uint64_t start,
                       uint8_t *bytes) {
    for (size_t offset = 0; delta.left;) {
        uint32_t own = cursor_u32(&delta), shared = cursor_u32(&delta);
        if (own)
            memcpy(bytes + offset, cursor_bytes(&delta, own), own);
        offset += own;
        if (shared)
            memcpy(bytes + offset, base->bytes + (start + offset - base->start), shared);
        offset += shared;
    }
}
