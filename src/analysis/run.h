/* What a comparison needs of one recording, so that only one is open at a time. */
#ifndef PERCH_ANALYSIS_RUN_H
#define PERCH_ANALYSIS_RUN_H

#include "analysis/selection.h"

struct run_module {
    const char *name, *build_id;
};

struct run_function {
    const char *name;
    const char *file; /* its last part */
    uint32_t module;
    enum symbol_kind kind;
    bool unnamed;
    bool has_namesakes; /* in other source files of its module */
    struct cost self;
};

struct run {
    struct profile_event event;
    VEC(struct run_module) modules;
    VEC(struct run_function) functions;
    const char *program; /* as main_program gives it */
    struct cost total;
    uint64_t unseen; /* 0 under filters, as it is not known what they would keep of it */
    uint64_t duration;
    struct arena arena;
};

typedef VEC(struct run) run_vec;

struct run run_from(const struct analysis *analysis, const struct selection *selection);
void runs_free(run_vec *runs);

#endif
