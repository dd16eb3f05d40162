/* The client's side of recorder/control.h. */
#include "libperch/internal.h"
#include "os/windows/pipe_call.h"

#include <errno.h>
#include <stdio.h>

void perch_socket_name(int pid, char name[PERCH_SOCKET_NAME_SIZE]) {
    snprintf(name, PERCH_SOCKET_NAME_SIZE, CONTROL_PIPE_FORMAT, pid);
}

int perch_ask(const char *socket_name, const char *verb) {
    char answer[PERCH_MESSAGE_SIZE];
    DWORD code = pipe_call(socket_name, verb, answer, sizeof answer);
    if (code == ERROR_FILE_NOT_FOUND || code == ERROR_BROKEN_PIPE)
        return ECONNREFUSED;
    if (code == ERROR_TIMEOUT)
        return perch_fail(ETIMEDOUT, "the recorder does not answer");
    if (code)
        return perch_fail(EIO, "cannot reach the recorder: error %lu", code);
    return strncmp(answer, "ok", 2) == 0 ? 0 : perch_fail(EIO, "the recorder refuses: %s", answer);
}
