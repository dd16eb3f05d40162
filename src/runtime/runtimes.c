#include "runtime/kind.h"
#include "unwind/frame_pointer.h"

static const struct runtime_kind *const kinds[] = {
    NULL,
};

struct runtimes {
    struct runtime_process process;
    struct runtime *instances[COUNT_OF(kinds)]; /* by kind; NULL until it claims the process */
};

struct runtimes *runtimes_new(const struct runtime_process *process,
                              const struct runtimes *parent) {
    struct runtimes *runtimes = xmemdup(&(struct runtimes){*process}, sizeof *runtimes);
    for (size_t i = 0; parent && kinds[i]; i++)
        if (parent->instances[i] && kinds[i]->fork)
            runtimes->instances[i] = kinds[i]->fork(parent->instances[i], &runtimes->process);
    return runtimes;
}

void runtimes_mapped(struct runtimes *runtimes, const struct runtime_mapping *mapping) {
    for (size_t i = 0; kinds[i]; i++) {
        if (!runtimes->instances[i])
            runtimes->instances[i] = kinds[i]->claim(&runtimes->process, mapping);
        else if (kinds[i]->mapped)
            kinds[i]->mapped(runtimes->instances[i], mapping);
    }
}

enum step runtimes_step(struct runtimes *runtimes, struct walk *walk,
                        const struct code_range *range) {
    enum step step;
    for (size_t i = 0; kinds[i]; i++)
        if (runtimes->instances[i] && kinds[i]->step &&
            kinds[i]->step(runtimes->instances[i], walk, range, &step))
            return step;
    return step_unknown_code(NULL, walk, range);
}

void runtimes_settle(struct runtimes *runtimes, bool last) {
    for (size_t i = 0; kinds[i]; i++)
        if (runtimes->instances[i] && kinds[i]->settle)
            kinds[i]->settle(runtimes->instances[i], last);
}

void runtimes_free(struct runtimes *runtimes) {
    for (size_t i = 0; runtimes && kinds[i]; i++)
        if (runtimes->instances[i])
            kinds[i]->free(runtimes->instances[i]);
    free(runtimes);
}
