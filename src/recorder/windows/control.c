/* The control channel as a named pipe, which only the recorder's own user may open. */
#include "recorder/control.h"

#include "base/text.h"
#include "os/proc.h"
#include "os/windows/pipe_call.h"
#include "os/windows/win32.h"

enum { REQUEST_WAIT_MILLISECONDS = 200 };

/* A global, as a descriptor has no room for it, and a process has one such pipe. */
static struct {
    HANDLE pipe;
    OVERLAPPED connecting;
} listener;

char *control_name(int pid) {
    return xasprintf(CONTROL_PIPE_FORMAT, pid);
}

/* Makes the instance of the pipe that the next caller gets. */
static bool await_caller(DWORD flags) {
    char *name = control_name((int)GetCurrentProcessId());
    SECURITY_ATTRIBUTES security = security_for_user();
    listener.pipe = CreateNamedPipeA(
        name, PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | flags,
        PIPE_TYPE_MESSAGE | PIPE_READMODE_MESSAGE | PIPE_REJECT_REMOTE_CLIENTS,
        PIPE_UNLIMITED_INSTANCES, CONTROL_LINE_SIZE, CONTROL_LINE_SIZE, 0, &security);
    DWORD code = GetLastError();
    LocalFree(security.lpSecurityDescriptor);
    free(name);
    ResetEvent(listener.connecting.hEvent);
    if (listener.pipe != INVALID_HANDLE_VALUE &&
        (ConnectNamedPipe(listener.pipe, &listener.connecting) ||
         GetLastError() != ERROR_IO_PENDING))
        SetEvent(listener.connecting.hEvent);
    SetLastError(code);
    return listener.pipe != INVALID_HANDLE_VALUE;
}

int control_listen(struct error *error) {
    listener.connecting.hEvent = CreateEventW(NULL, true, false, NULL);
    if (await_caller(FILE_FLAG_FIRST_PIPE_INSTANCE))
        return fd_of_handle(listener.connecting.hEvent);
    error_fill_windows(error, GetLastError(), "cannot listen for 'perch ctl'");
    handle_close(listener.connecting.hEvent);
    return -1;
}

void control_close(int fd) {
    if (fd < 0)
        return;
    handle_close(listener.pipe);
    handle_close(handle_of_fd(fd));
}

void control_answer(int caller, const char *answer) {
    DWORD size = (DWORD)strnlen(answer, CONTROL_LINE_SIZE - 1);
    pipe_transfer(handle_of_fd(caller), PIPE_WRITING, (char *)answer, size,
                  REQUEST_WAIT_MILLISECONDS);
    CloseHandle(handle_of_fd(caller));
}

int control_accept(int fd, enum control_verb *verb) {
    HANDLE caller = listener.pipe;
    await_caller(0);
    char line[CONTROL_LINE_SIZE] = "";
    pipe_transfer(caller, PIPE_READING, line, sizeof line - 1, REQUEST_WAIT_MILLISECONDS);
    for (*verb = 0; *verb < CONTROL_VERB_COUNT; ++*verb)
        if (text_equal(line, control_verbs[*verb]))
            return fd_of_handle(caller);
    control_answer(fd_of_handle(caller), "it does not know that request");
    return -1;
}

void control_list_recorders(int_vec *pids) {
    proc_list processes = {0};
    proc_list_all(&processes);
    vec_each (process, &processes) {
        char *name = control_name(process->pid);
        if (WaitNamedPipeA(name, 1) || GetLastError() == ERROR_SEM_TIMEOUT)
            vec_push(pids, process->pid);
        free(name);
    }
    vec_free(&processes);
}

bool control_ask(const char *name, enum control_verb verb, char answer[CONTROL_LINE_SIZE],
                 struct error *error) {
    DWORD code = pipe_call(name, control_verbs[verb], answer, CONTROL_LINE_SIZE);
    if (code == ERROR_ACCESS_DENIED)
        return error_set(error, "the recorder refuses: it belongs to another user");
    if (code == ERROR_TIMEOUT)
        return error_set(error, "the recorder does not answer");
    if (code)
        return error_windows(error, code, "cannot reach the recorder");
    if (!text_starts_with(answer, "ok"))
        return error_set(error, "the recorder refuses: %s", answer);
    memmove(answer, answer + 2, strlen(answer + 2) + 1);
    return true;
}
