/* Ctrl-C, Ctrl-Break and the closing of the console. The console tells the command by itself. */
#include "os/windows/interrupts.h"

#include "os/child.h"
#include "os/windows/process.h"

#include <signal.h>

struct interrupts {
    HANDLE event;
};

static HANDLE open_stop_event(void) {
    char name[64];
    snprintf(name, sizeof name, STOP_EVENT_FORMAT, GetCurrentProcessId());
    return CreateEventA(NULL, true, false, name);
}

/* Runs in a thread of its own. When the console closes, perch is ended as soon as this returns, or
 * after some seconds, so it keeps insisting until perch has finished. */
static BOOL WINAPI take_console_event(DWORD kind) {
    HANDLE event = open_stop_event();
    SetEvent(event);
    if (kind == CTRL_C_EVENT || kind == CTRL_BREAK_EVENT) {
        handle_close(event);
        return true;
    }
    for (;;) {
        Sleep(500);
        SetEvent(event);
    }
}

struct interrupts *interrupts_open(struct error *error) {
    HANDLE event = open_stop_event();
    if (event && SetConsoleCtrlHandler(take_console_event, true))
        return xmemdup(&(struct interrupts){event}, sizeof(struct interrupts));
    error_fill_windows(error, GetLastError(), "cannot watch for Ctrl-C");
    handle_close(event);
    return NULL;
}

int interrupts_fd(const struct interrupts *interrupts) {
    return fd_of_handle(interrupts->event);
}

void interrupts_claim_switch(struct interrupts *interrupts) {
}

bool interrupts_take_switch(struct interrupts *interrupts) {
    return false;
}

int interrupts_take(struct interrupts *interrupts, struct child *child) {
    return handle_is_signalled(interrupts->event) && ResetEvent(interrupts->event) ? SIGINT : 0;
}

void interrupts_close(struct interrupts *interrupts) {
    if (!interrupts)
        return;
    SetConsoleCtrlHandler(take_console_event, false);
    CloseHandle(interrupts->event);
    free(interrupts);
}
