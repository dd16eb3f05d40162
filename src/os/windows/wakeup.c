#include "os/wakeup.h"

#include "os/clock.h"
#include "os/windows/win32.h"

int wakeup_open(struct error *error) {
    HANDLE event = CreateEventW(NULL, true, false, NULL);
    if (!event)
        error_fill_windows(error, GetLastError(), "cannot make an event");
    return fd_of_handle(event);
}

void wakeup_set(int fd) {
    SetEvent(handle_of_fd(fd));
}

void wakeup_clear(int fd) {
    ResetEvent(handle_of_fd(fd));
}

bool wakeup_wait(int first, int second) {
    unsigned readable = 0;
    while (!readable)
        readable = wait_for_any((const int[]){first, second}, 2, UINT64_MAX);
    return readable & 1;
}

void wakeup_close(int fd) {
    if (fd >= 0)
        CloseHandle(handle_of_fd(fd));
}

unsigned wait_for_any(const int *fds, size_t count, uint64_t until) {
    HANDLE handles[WAIT_LIMIT];
    DWORD used = 0;
    for (size_t i = 0; i < count; i++)
        if (fds[i] >= 0)
            handles[used++] = handle_of_fd(fds[i]);
    uint64_t now = clock_monotonic(), left = until > now ? MIN_OF(until - now, 3600 * SECOND) : 0;
    DWORD milliseconds = (DWORD)((left + MILLISECOND - 1) / MILLISECOND);
    if (!used)
        Sleep(milliseconds);
    if (!used || WaitForMultipleObjects(used, handles, false, milliseconds) == WAIT_TIMEOUT)
        return 0;
    unsigned readable = 0;
    for (size_t i = 0; i < count; i++)
        if (fds[i] >= 0 && WaitForSingleObject(handle_of_fd(fds[i]), 0) == WAIT_OBJECT_0)
            readable |= 1U << i;
    return readable;
}
