#include "os/console.h"

#include "base/text.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum { BACKGROUND_CHECK_MILLISECONDS = 100 };

struct console {
    int fd;
    sigset_t signals;
    struct sigaction on_suspend;
};

/* A terminal that is not the controlling one has no background. */
static bool is_in_foreground(void) {
    pid_t group = tcgetpgrp(STDOUT_FILENO);
    return group <= 0 || group == getpgrp();
}

bool console_can_draw(void) {
    const char *kind = getenv("TERM");
    return isatty(STDOUT_FILENO) && kind && *kind && !text_equal(kind, "dumb") &&
           is_in_foreground();
}

bool console_is_interactive(void) {
    return isatty(STDIN_FILENO) && console_can_draw();
}

/* curses takes over a signal that has no handler. */
static void keep_from_curses(int number) {
}

struct console *console_open(struct error *error) {
    struct console *console = xcalloc(1, sizeof *console);
    sigemptyset(&console->signals);
    sigaddset(&console->signals, SIGWINCH);
    sigaction(SIGTSTP, NULL, &console->on_suspend);
    if (console->on_suspend.sa_handler != SIG_IGN) {
        sigaddset(&console->signals, SIGTSTP);
        signal(SIGTSTP, keep_from_curses);
    }
    pthread_sigmask(SIG_BLOCK, &console->signals, NULL);
    console->fd = signalfd(-1, &console->signals, SFD_CLOEXEC | SFD_NONBLOCK);
    if (console->fd >= 0)
        return console;
    error_fill(error, errno, false, "cannot watch the terminal");
    console_close(console);
    return NULL;
}

void console_close(struct console *console) {
    if (!console)
        return;
    if (console->fd >= 0)
        close(console->fd);
    pthread_sigmask(SIG_UNBLOCK, &console->signals, NULL);
    sigaction(SIGTSTP, &console->on_suspend, NULL);
    free(console);
}

enum console_news console_wait(struct console *console, int stop_fd, int fd) {
    enum { STOP, SIGNALS, KEYS, CALLER, COUNT };
    for (;;) {
        struct pollfd fds[COUNT] = {
            {stop_fd, POLLIN}, {console->fd, POLLIN}, {STDIN_FILENO, POLLIN}, {fd, POLLIN}};
        poll(fds, COUNT, -1);
        struct signalfd_siginfo info;
        if (fds[STOP].revents || fds[KEYS].revents & ~POLLIN)
            return CONSOLE_STOP;
        if (fds[SIGNALS].revents && read(console->fd, &info, sizeof info) == sizeof info)
            return info.ssi_signo == SIGWINCH ? CONSOLE_RESIZED : CONSOLE_SUSPENDING;
        if (fds[KEYS].revents || fds[CALLER].revents)
            return fds[KEYS].revents ? CONSOLE_INPUT : CONSOLE_READABLE;
    }
}

bool console_suspend(int stop_fd) {
    sigset_t suspension;
    sigemptyset(&suspension);
    sigaddset(&suspension, SIGTSTP);
    signal(SIGTSTP, SIG_DFL);
    raise(SIGTSTP);
    pthread_sigmask(SIG_UNBLOCK, &suspension, NULL);
    pthread_sigmask(SIG_BLOCK, &suspension, NULL);
    signal(SIGTSTP, keep_from_curses);
    /* After `bg` or `kill`, the terminal is still the shell's. */
    while (!is_in_foreground())
        if (poll(&(struct pollfd){stop_fd, POLLIN}, 1, BACKGROUND_CHECK_MILLISECONDS) > 0)
            return false;
    return true;
}
