/* Steps through the frames of code in the VM's code cache. */
#ifndef PERCH_RUNTIME_HOTSPOT_FRAMES_H
#define PERCH_RUNTIME_HOTSPOT_FRAMES_H

#include "runtime/hotspot/blob.h"
#include "unwind/x86_lookahead.h"

struct java_walk {
    struct vm *vm;
    struct walk *walk;
    /* A Java method returns to the pc. Such a frame is complete and has a record; one that was
     * interrupted, or called a stub or the VM, may be in any state. */
    bool after_java;
    struct lookahead ahead;
};

/* Walks until the pc leaves the code cache. */
enum step frames_walk(struct vm *vm, struct walk *walk);

/* For the kinds of frame. */

struct caller {
    struct value pc, sp, fp;
};

/* Each emits the frame at the pc and goes to its caller. */
enum step compiled_step(struct java_walk *java, struct blob *blob);
enum step compiled_step_from_call_site(struct java_walk *java, struct blob *blob);
enum step interpreted_step(struct java_walk *java);
enum step stub_step(struct java_walk *java, struct blob *blob);

/* Looks ahead from the pc, through the code of `blob` if there is one. */
void java_look_ahead(struct java_walk *java, struct blob *blob);
/* The caller of a frame that ends at `top`, in a return address and a saved rbp. */
struct caller caller_of_frame(const struct java_walk *java, struct value top);
/* The caller of a frame of the blob's fixed size, which begins at the lookahead's sp. */
struct caller caller_of_fixed_frame(const struct java_walk *java, const struct blob *blob);
/* The caller of code that has given up its frame and is about to return or jump away; false unless
 * that is credible. */
bool caller_at_exit(struct java_walk *java, enum sight sight, struct caller *caller);
/* Whether a call can return to the caller's pc. */
bool caller_is_credible(struct java_walk *java, const struct caller *caller);
enum step java_return(struct java_walk *java, const struct caller *caller, bool from_java);
/* Stops where no caller was found. */
enum step java_give_up(struct java_walk *java);

#endif
