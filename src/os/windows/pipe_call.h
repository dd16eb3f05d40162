/* A request and its answer over a named pipe. It is all here, as libperch links with nothing of
 * perch. */
#ifndef PERCH_OS_WINDOWS_PIPE_CALL_H
#define PERCH_OS_WINDOWS_PIPE_CALL_H

#include <stdbool.h>
#include <string.h>
#include <windows.h>

#define CONTROL_PIPE_FORMAT "\\\\.\\pipe\\perch-%d"

enum { PIPE_ANSWER_MILLISECONDS = 30000 };
enum pipe_direction { PIPE_READING, PIPE_WRITING };

/* One message, on a handle for overlapped use. Gives its size; 0 on failure or after the time. */
static inline DWORD pipe_transfer(HANDLE pipe, enum pipe_direction direction, char *bytes,
                                  DWORD size, DWORD milliseconds) {
    OVERLAPPED transfer = {0};
    bool begun = (direction == PIPE_WRITING ? WriteFile(pipe, bytes, size, NULL, &transfer)
                                            : ReadFile(pipe, bytes, size, NULL, &transfer)) ||
                 GetLastError() == ERROR_IO_PENDING;
    if (begun && !HasOverlappedIoCompleted(&transfer) &&
        WaitForSingleObject(pipe, milliseconds) != WAIT_OBJECT_0)
        CancelIo(pipe);
    return begun && GetOverlappedResult(pipe, &transfer, &size, true) ? size : 0;
}

/* Whoever listens learns who calls, and cannot act as the caller. */
static inline HANDLE pipe_connect(const char *name) {
    for (;;) {
        HANDLE pipe = CreateFileA(
            name, GENERIC_READ | GENERIC_WRITE, 0, NULL, OPEN_EXISTING,
            FILE_FLAG_OVERLAPPED | SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION, NULL);
        if (pipe != INVALID_HANDLE_VALUE || GetLastError() != ERROR_PIPE_BUSY ||
            !WaitNamedPipeA(name, PIPE_ANSWER_MILLISECONDS))
            return pipe;
    }
}

/* Gives 0, or a code of GetLastError: ERROR_TIMEOUT if no answer comes, ERROR_BROKEN_PIPE if the
 * other side hangs up. */
static inline DWORD pipe_call(const char *name, const char *request, char *answer, DWORD size) {
    HANDLE pipe = pipe_connect(name);
    if (pipe == INVALID_HANDLE_VALUE)
        return GetLastError();
    if (pipe_transfer(pipe, PIPE_WRITING, (char *)request, (DWORD)strlen(request),
                      PIPE_ANSWER_MILLISECONDS))
        size = pipe_transfer(pipe, PIPE_READING, answer, size - 1, PIPE_ANSWER_MILLISECONDS);
    else
        size = 0;
    bool gave_up = GetLastError() == ERROR_OPERATION_ABORTED;
    CloseHandle(pipe);
    answer[size] = '\0';
    return size ? 0 : gave_up ? ERROR_TIMEOUT : ERROR_BROKEN_PIPE;
}

#endif
