/* What this machine allows this user, what each gap costs, and what would mend it. */
#ifndef PERCH_EVENT_CHECKUP_H
#define PERCH_EVENT_CHECKUP_H

#include "base/arena.h"
#include "base/vec.h"
#include "event/permissions.h"

struct finding {
    const char *topic; /* a fixed word or two */
    const char *state;
    const char *cost;   /* NULL unless this is a gap */
    const char *remedy; /* a command where there is one; else NULL or advice */
};

/* A zeroed one is empty. */
struct checkup {
    struct arena texts;
    VEC(struct finding) findings;
};

/* Looks, and tries harmless calls on perch itself. Changes nothing. `bpf_failure` is NULL if the
 * BPF sampler works. */
void checkup_machine(struct checkup *checkup, const struct error *bpf_failure);
/* Whether this file, program or library can be unwound and named. */
bool checkup_program(struct checkup *checkup, const char *name, struct error *error);
/* The same for the C library, which nearly every stack passes through. */
void checkup_c_library(struct checkup *checkup);
void checkup_free(struct checkup *checkup);

/* Adds a finding that is no gap, unless the caller gives it a cost. */
PRINTF_LIKE(3, 4)
struct finding *checkup_add(struct checkup *checkup, const char *topic, const char *format, ...);
/* Makes it a gap; the texts must outlive the checkup or lie in its arena. */
void finding_set_gap(struct finding *finding, const char *cost, const char *remedy);

#endif
