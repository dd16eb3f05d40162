/* The recorder has no console, so that Ctrl-C stays the program's own business. */
#include "libperch/internal.h"
#include "libperch/windows/wide.h"
#include "os/windows/interrupts.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { POLL_MILLISECONDS = 5, ATTRIBUTE_ROOM = 256 };

struct perch_helper {
    PROCESS_INFORMATION recorder;
};

/* Backslashes are doubled where a quote follows them. */
static char *quote(char *out, const char *word) {
    *out++ = '"';
    for (; *word; word++) {
        char after = word[strspn(word, "\\")];
        if (after == '"' || !after)
            *out++ = '\\';
        *out++ = *word;
    }
    *out++ = '"';
    return out;
}

static wchar_t *join(const char *const *words) {
    size_t size = 1;
    for (size_t i = 0; words[i]; i++)
        size += 2 * strlen(words[i]) + 3;
    char *line = calloc(size, 1), *end = line;
    for (; line && *words; words++) {
        end = quote(end, *words);
        *end++ = words[1] ? ' ' : '\0';
    }
    wchar_t *wide = line ? perch_widen(line) : NULL;
    free(line);
    return wide;
}

/* It inherits nothing but `errors`, as it would keep the program's files and sockets open. */
static int launch(struct perch_helper *helper, const char *const *words, HANDLE errors) {
    _Alignas(void *) char room[ATTRIBUTE_ROOM];
    STARTUPINFOEXW startup = {
        {sizeof startup, .dwFlags = STARTF_USESTDHANDLES, .hStdError = errors}, (void *)room};
    wchar_t *program = perch_widen(words[0]), *line = join(words);
    bool started =
        program && line && SetHandleInformation(errors, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) &&
        InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &(SIZE_T){sizeof room}) &&
        UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                  &errors, sizeof errors, NULL, NULL) &&
        CreateProcessW(program, line, NULL, NULL, true,
                       DETACHED_PROCESS | EXTENDED_STARTUPINFO_PRESENT, NULL, NULL,
                       &startup.StartupInfo, &helper->recorder);
    DWORD code = GetLastError();
    free(line);
    free(program);
    return started ? 0 : perch_fail(EIO, "cannot start the recorder %s: error %lu", words[0], code);
}

/* Gives the recorder's exit status. */
static DWORD reap(struct perch_helper *helper) {
    DWORD status = 0;
    if (helper->recorder.hProcess) {
        WaitForSingleObject(helper->recorder.hProcess, INFINITE);
        GetExitCodeProcess(helper->recorder.hProcess, &status);
        CloseHandle(helper->recorder.hProcess);
        CloseHandle(helper->recorder.hThread);
    }
    free(helper);
    return status;
}

static int fail_as_told(HANDLE errors) {
    char text[PERCH_MESSAGE_SIZE] = "";
    PeekNamedPipe(errors, text, sizeof text - 1, &(DWORD){0}, NULL, NULL);
    text[strcspn(text, "\n")] = '\0';
    const char *message = strncmp(text, "perch: ", 7) == 0 ? text + 7 : text;
    return perch_fail(EIO, "%s", *message ? message : "the recorder did not start");
}

/* It answers once it has attached. */
static int await_recorder(const struct perch_helper *helper, HANDLE errors, char *socket_name) {
    perch_socket_name((int)helper->recorder.dwProcessId, socket_name);
    while (WaitForSingleObject(helper->recorder.hProcess, POLL_MILLISECONDS) == WAIT_TIMEOUT) {
        int result = perch_ask(socket_name, "targets");
        if (result != ECONNREFUSED)
            return result;
    }
    return fail_as_told(errors);
}

int perch_helper_start(struct perch_helper **started, const char *const *words,
                       char socket_name[PERCH_SOCKET_NAME_SIZE]) {
    HANDLE errors, entrance;
    struct perch_helper *helper = calloc(1, sizeof *helper);
    if (!helper || !CreatePipe(&errors, &entrance, NULL, 0)) {
        free(helper);
        return perch_fail(ENOMEM, "out of memory");
    }
    int result = launch(helper, words, entrance);
    CloseHandle(entrance);
    result = result ? result : await_recorder(helper, errors, socket_name);
    CloseHandle(errors);
    *started = result ? NULL : helper;
    if (result) {
        TerminateProcess(helper->recorder.hProcess, EXIT_FAILURE);
        reap(helper);
    }
    return result;
}

int perch_helper_end(struct perch_helper *helper) {
    char name[64];
    snprintf(name, sizeof name, STOP_EVENT_FORMAT, helper->recorder.dwProcessId);
    HANDLE stop = OpenEventA(EVENT_MODIFY_STATE, false, name);
    if (stop) {
        SetEvent(stop);
        CloseHandle(stop);
    }
    return reap(helper) ? perch_fail(EIO, "the recorder was killed, or could not write its file")
                        : 0;
}
