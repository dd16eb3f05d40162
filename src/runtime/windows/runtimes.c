/* No language runtime is read on Windows: code without a file is known by its address alone. */
#include "runtime/runtime.h"
#include "unwind/frame_pointer.h"

struct runtime_hints *runtime_hints_new(const char *const *command, string_vec *environment) {
    return NULL;
}

void runtime_hints_free(struct runtime_hints *hints) {
}

bool runtimes_is_machinery(const char *module, const char *function) {
    return false;
}

struct runtimes *runtimes_new(const struct runtime_process *process,
                              const struct runtimes *parent) {
    return NULL;
}

void runtimes_mapped(struct runtimes *runtimes, const struct runtime_mapping *mapping) {
}

bool runtimes_share_binary(const struct runtime_mapping *mapping) {
    return false;
}

bool runtimes_step_in_binary(struct runtimes *runtimes, struct walk *walk,
                             const struct code_range *range, enum step *step) {
    return false;
}

void runtimes_sampled(struct runtimes *runtimes) {
}

enum step runtimes_step(struct runtimes *runtimes, struct walk *walk,
                        const struct code_range *range) {
    return step_unknown_code(NULL, walk, range);
}

void runtimes_settle(struct runtimes *runtimes, bool last) {
}

void runtimes_free(struct runtimes *runtimes) {
}
