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

bool bounded_call(void (*work)(void *context), void *context, size_t stack_size,
                  uint64_t time_limit) {
    struct call call = {work, context};
    HANDLE thread =
        CreateThread(NULL, stack_size, run, &call, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (!thread)
        return false;
    bool done = WaitForSingleObject(thread, (DWORD)(time_limit / MILLISECOND)) == WAIT_OBJECT_0;
    if (!done && TerminateThread(thread, EXIT_FAILURE))
        WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
    return done;
}
