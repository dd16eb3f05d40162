/* Where in the system's DLLs a thread stands. They are at the same addresses in every process. */
#ifndef PERCH_SAMPLER_WINDOWS_CALLS_H
#define PERCH_SAMPLER_WINDOWS_CALLS_H

#include "base/vec.h"
#include "os/windows/win32.h"
#include "sampler/thread_account.h"

struct system_calls {
    struct {
        uint64_t start, size;
    } dlls[2];
    u64_vec waits; /* where the stubs of those that only wait begin */
};

void system_calls_find(struct system_calls *calls);
enum thread_place system_calls_place(const struct system_calls *calls, const CONTEXT *context);
void system_calls_free(struct system_calls *calls);

#endif
