/* Steps that need no unwind table. */
#ifndef PERCH_UNWIND_FRAME_POINTER_H
#define PERCH_UNWIND_FRAME_POINTER_H

#include "unwind/walk.h"

/* A caller that a frame may have. */
struct candidate {
    uint64_t pc, sp, fp;
    bool restores_fp;
};

/* The caller, if the function at the walk's pc has only `frame` on the stack. */
bool candidate_of_bare_frame(const struct walk *walk, struct bare_frame frame,
                             struct candidate *caller);
/* The caller, if the frame pointer is the function's own. Else gives the reason. */
enum truncation candidate_of_frame_pointer(struct walk *walk, struct candidate *caller);
/* How the candidate made its call; `is_call` is false if it is not a return address at all. */
struct call_site candidate_call_site(const struct walk *walk, const struct candidate *caller);
enum step candidate_accept(struct walk *walk, const struct candidate *caller);

/* The caller, as the function's own way to its return tells it. The caller's sp must be a
 * multiple of `alignment`. */
enum { X86_64_CALL_ALIGNMENT = 16 };
bool x86_64_find_return(const struct walk *walk, const struct code_range *range, unsigned alignment,
                        struct candidate *caller);

/* For code of which nothing is known, which is mostly a JIT's: emits the frame, and follows the
 * frame pointer. It holds no state, and has nothing to free. */
enum step step_unknown_code(struct stepper *stepper, struct walk *walk,
                            const struct code_range *range);

#endif
