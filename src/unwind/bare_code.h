/* Code in a binary that its unwind tables do not cover. A caller is taken only on evidence from the
 * machine code; a stack that ends early is better than one with a frame invented or skipped. */
#ifndef PERCH_UNWIND_BARE_CODE_H
#define PERCH_UNWIND_BARE_CODE_H

#include "base/map.h"
#include "unwind/cfi.h"

struct bare_code {
    struct cfi_source *source;
    struct map prologues; /* from an address to the last frame-pointer prologue before it, + 1 */
};

/* Goes to the caller. Emits nothing. */
enum step bare_code_step(struct bare_code *code, struct walk *walk, const struct code_range *range);

#endif
