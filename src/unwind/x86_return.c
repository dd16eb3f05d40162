/* Assembly without tables that pushes registers and keeps no frame pointer, as GMP's and many
 * codecs' does, is left by following its code to the return. */
#include "unwind/frame_pointer.h"
#include "unwind/x86_lookahead.h"

enum { REACH = 4096, WORD = 8 };

/* A path that runs on past a call that never returns comes to some other function's return, with
 * the stack aligned as it is before a call, not after one. */
static bool caller_at_return(const struct walk *walk, const struct lookahead *ahead,
                             unsigned alignment, struct candidate *caller) {
    struct value sp = ahead->path.registers[RSP], fp = ahead->path.registers[RBP];
    struct value pc = lookahead_load(ahead, sp, 0);
    *caller = (struct candidate){pc.bits, sp.bits + WORD, fp.bits, fp.known};
    return pc.known && sp.bits >= walk_sp(walk) && caller->sp % alignment == 0 &&
           (fp.known || !registers_has(&walk->registers, X86_64_RBP)) &&
           candidate_call_site(walk, caller).is_call;
}

bool x86_64_find_return(const struct walk *walk, const struct code_range *range, unsigned alignment,
                        struct candidate *caller) {
    uint8_t code[2 * REACH];
    uint64_t pc = walk->registers.pc, start = pc - MIN_OF(pc - range->start, (uint64_t)REACH);
    /* The code in the file may end before its last page does. */
    size_t reach = MIN_OF(range->end - pc, (uint64_t)REACH);
    while (reach && !walk->finder->read(walk->finder, start, code, pc - start + reach))
        reach /= 2;
    if (!reach)
        return false;
    struct lookahead ahead;
    lookahead_begin(&ahead, walk, cursor_over(code, pc - start + reach), start);
    for (enum sight sight; (sight = lookahead_next(&ahead));)
        if (sight == SIGHT_RETURN && caller_at_return(walk, &ahead, alignment, caller))
            return true;
    return false;
}
