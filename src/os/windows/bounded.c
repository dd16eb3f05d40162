#include "os/bounded.h"

#include "base/units.h"
#include "os/windows/win32.h"

struct call {
    void (*work)(void *context);
    void *context;
};

static DWORD WINAPI run(void *argument) {
    const struct call *call = argument;
    call->work(call->context);
    return 0;
}

/* UINT64_MAX if it is not known. */
static uint64_t cpu_time_of(HANDLE thread) {
    FILETIME made, ended, system, user;
    if (!GetThreadTimes(thread, &made, &ended, &system, &user))
        return UINT64_MAX;
    uint64_t high = (uint64_t)system.dwHighDateTime + user.dwHighDateTime;
    return 100 * ((high << 32) + system.dwLowDateTime + user.dwLowDateTime);
}

bool bounded_call(void (*work)(void *context), void *context, size_t stack_size,
                  uint64_t time_limit) {
    struct call call = {work, context};
    HANDLE thread =
        CreateThread(NULL, stack_size, run, &call, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (!thread)
        return false;
    bool done = false;
    for (uint64_t used = 0; !done && used < time_limit; used = cpu_time_of(thread))
        done = WaitForSingleObject(thread, (DWORD)((time_limit - used) / MILLISECOND) + 1) ==
               WAIT_OBJECT_0;
    if (!done && TerminateThread(thread, EXIT_FAILURE))
        WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
    return done;
}
