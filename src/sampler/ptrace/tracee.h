/* One thread under ptrace, from being asked to stop until it is let go. No thread stays attached
 * for longer than that, so signals, job control and debuggers meet no tracer in between. All calls
 * but tracee_try must come from one thread. */
#ifndef PERCH_SAMPLER_PTRACE_TRACEE_H
#define PERCH_SAMPLER_PTRACE_TRACEE_H

#include "base/buffer.h"
#include "base/error.h"
#include "sampler/raw_event.h"

/* Whether it may be traced; it notices nothing. The error says what would allow it. */
bool tracee_try(int tid, struct error *error);
/* False with errno set if it cannot be traced now. */
bool tracee_interrupt(int tid);

struct tracee_stop {
    int tid;
    int signal;    /* that it was about to be given, or 0 */
    bool as_asked; /* and not for a signal or by job control */
    bool ended;
};

enum tracee_news { TRACEE_STOPPED, TRACEE_NOT_YET, TRACEE_NONE_LEFT };

/* Any thread that was interrupted. A signal to the caller ends the wait. */
enum tracee_news tracee_next(bool wait, struct tracee_stop *stop);
/* Lets a stopped thread go on as if nothing had happened, or hands an ended one to its parent. */
void tracee_release(const struct tracee_stop *stop);

/* What a sample points to. Zeroed at first. */
struct tracee_memory {
    struct buffer stack;
    u64_vec chain;
};

/* Fills in mode, registers and stack. */
bool tracee_read(int tid, struct tracee_memory *memory, struct raw_sample *sample);
void tracee_memory_free(struct tracee_memory *memory);

#endif
