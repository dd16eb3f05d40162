#include "runtime/runtime.h"
#include "unwind/frame_pointer.h"

struct runtimes {
    struct runtime_process process;
};

struct runtimes *runtimes_new(const struct runtime_process *process,
                              const struct runtimes *parent) {
    return xmemdup(&(struct runtimes){*process}, sizeof(struct runtimes));
}

void runtimes_mapped(struct runtimes *runtimes, const struct runtime_mapping *mapping) {
}

enum step runtimes_step(struct runtimes *runtimes, struct walk *walk,
                        const struct code_range *range) {
    return step_unknown_code(NULL, walk, range);
}

void runtimes_settle(struct runtimes *runtimes, bool last) {
}

void runtimes_free(struct runtimes *runtimes) {
    free(runtimes);
}
