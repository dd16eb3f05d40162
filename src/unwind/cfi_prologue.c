#include "unwind/cfi_general.h"
#include "unwind/frame_pointer.h"

enum { SAVED_AREA_LIMIT = 256, PROBE_CFA = 1 << 20 };

/* From the CFA down to the last register that the prologue pushed. */
static uint64_t saved_size(const struct walk *walk, const struct cfi_row *row) {
    uint64_t size = 2 * (uint64_t)walk->machine->word_size;
    for (unsigned number = 0; number < REGISTER_COUNT; number++) {
        uint64_t slot;
        if (row->registers[number].how == CFI_SAVED_AT &&
            !cfi_evaluate(walk, row, row->registers[number], PROBE_CFA, &slot) &&
            PROBE_CFA - slot <= SAVED_AREA_LIMIT)
            size = MAX_OF(size, PROBE_CFA - slot);
    }
    return size;
}

/* Only the one place that the prologue gives is tried: a search would find frames of old calls. If
 * the function has grown its frame since, that place holds no call of it, and the walk stops. */
void cfi_derive_frame_pointer(struct walk *walk, const struct code_range *range,
                              const struct cfi_row *row, struct cfi_source *source) {
    const struct machine *machine = walk->machine;
    if (!machine->local_size)
        return;
    uint64_t start =
        source->function_before(source, walk_address(walk) - range->bias).start + range->bias;
    uint64_t cfa = walk_sp(walk) + machine->local_size(walk, start) + saved_size(walk, row);
    struct candidate caller = {0};
    if (!walk_read(walk, cfa - machine->word_size, &caller.pc))
        return;
    struct call_site site = candidate_call_site(walk, &caller);
    const struct code_range *callee = walk->finder->find(walk->finder, site.target);
    bool by_other_name = callee == range && site.target != start &&
                         source->role(source, site.target - range->bias) != ROLE_STUB;
    if (site.is_call && !by_other_name)
        registers_set(&walk->registers, machine->fp, cfa - 2 * (uint64_t)machine->word_size);
}
