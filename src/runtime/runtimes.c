#include "base/text.h"
#include "runtime/cpython.h"
#include "runtime/hotspot/hotspot.h"
#include "runtime/jit/jit.h"
#include "runtime/node.h"

const struct runtime_kind *const runtime_kinds[] = {
    &hotspot_kind,
    &node_kind,
    &cpython_kind,
    NULL,
};

struct runtimes {
    struct runtime_process process;
    struct jit jit;
    /* By kind; NULL until it claims the process. */
    struct runtime *instances[COUNT_OF(runtime_kinds)];
};

struct runtimes *runtimes_new(const struct runtime_process *process,
                              const struct runtimes *parent) {
    struct runtimes *runtimes = xmemdup(&(struct runtimes){*process}, sizeof *runtimes);
    runtimes->process.jit = &runtimes->jit;
    runtimes->jit.process = &runtimes->process;
    if (parent)
        jit_inherit(&runtimes->jit, &parent->jit);
    for (size_t i = 0; parent && runtime_kinds[i]; i++)
        if (parent->instances[i] && runtime_kinds[i]->fork)
            runtimes->instances[i] =
                runtime_kinds[i]->fork(parent->instances[i], &runtimes->process);
    return runtimes;
}

void runtimes_mapped(struct runtimes *runtimes, const struct runtime_mapping *mapping) {
    jit_mapped(&runtimes->jit, mapping);
    for (size_t i = 0; runtime_kinds[i]; i++) {
        if (!runtimes->instances[i])
            runtimes->instances[i] = runtime_kinds[i]->claim(&runtimes->process, mapping);
        else if (runtime_kinds[i]->mapped)
            runtime_kinds[i]->mapped(runtimes->instances[i], mapping);
    }
}

bool runtimes_share_binary(const struct runtime_mapping *mapping) {
    for (size_t i = 0; mapping->binary && runtime_kinds[i]; i++)
        if (runtime_kinds[i]->shares_binary &&
            runtime_kinds[i]->shares_binary(path_basename(mapping->path)))
            return true;
    return false;
}

bool runtimes_step_in_binary(struct runtimes *runtimes, struct walk *walk,
                             const struct code_range *range, enum step *step) {
    bool announced = jit_has_announced(&runtimes->jit, walk);
    if (announced)
        *step = jit_step(&runtimes->jit, walk, range);
    return announced;
}

void runtimes_sampled(struct runtimes *runtimes) {
    runtimes->process.samples++;
}

enum step runtimes_step(struct runtimes *runtimes, struct walk *walk,
                        const struct code_range *range) {
    enum step step;
    for (size_t i = 0; runtime_kinds[i]; i++)
        if (runtimes->instances[i] && runtime_kinds[i]->step &&
            runtime_kinds[i]->step(runtimes->instances[i], walk, range, &step))
            return step;
    return jit_step(&runtimes->jit, walk, range);
}

void runtimes_settle(struct runtimes *runtimes, bool last) {
    jit_settle(&runtimes->jit, last);
    for (size_t i = 0; runtime_kinds[i]; i++)
        if (runtimes->instances[i] && runtime_kinds[i]->settle)
            runtime_kinds[i]->settle(runtimes->instances[i], last);
}

void runtimes_free(struct runtimes *runtimes) {
    if (!runtimes)
        return;
    for (size_t i = 0; runtime_kinds[i]; i++)
        if (runtimes->instances[i])
            runtime_kinds[i]->free(runtimes->instances[i]);
    jit_free(&runtimes->jit);
    free(runtimes);
}

bool runtimes_is_machinery(const char *module, const char *function) {
    for (size_t i = 0; runtime_kinds[i]; i++)
        if (runtime_kinds[i]->is_machinery && runtime_kinds[i]->is_machinery(module, function))
            return true;
    return false;
}

void runtime_note(const struct runtime_process *process, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    process->host->note(process->host, text);
    free(text);
}
