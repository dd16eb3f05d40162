/* For the targets that fill a timeline of JIT code. */
#ifndef PERCH_TESTS_FUZZ_PIECES_H
#define PERCH_TESTS_FUZZ_PIECES_H

#include "fuzz.h"
#include "runtime/jit/script_name.h"
#include "runtime/jit/timeline.h"

/* Looking up every piece among all that lie over it takes the square of their number. */
enum { CHECKED_PIECE_LIMIT = 64 };

static inline void check_address(const struct timeline *timeline, uint64_t address) {
    const struct piece *newest = timeline_newest(timeline, address);
    const struct piece *found = timeline_find(timeline, address, 0, UINT64_MAX).piece;
    check(newest && address - newest->start < newest->size);
    check(!found || address - found->start < found->size);
}

static inline void check_pieces(struct timeline *timeline) {
    struct arena texts = {0};
    for (size_t i = 0; i < timeline->pieces.count && i < CHECKED_PIECE_LIMIT; i++) {
        const struct piece *piece = timeline->pieces.items[i];
        check_address(timeline, piece->start);
        check_address(timeline, piece->start + piece->size - 1);
        struct profile_location location = script_name_parse(&texts, piece->name);
        fuzz_touch(location.function.name);
        fuzz_touch(location.file);
    }
    arena_free(&texts);
    for (int pass = 0; pass < 2; pass++) {
        timeline->prune_at = 0;
        timeline_prune(timeline, UINT64_MAX);
    }
}

#endif
