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

static void watch(struct console *console, int number) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
        sigaddset(&console->signals, number);
}

/* 0 if none is pending. */
static int take_signal(const struct console *console) {
    struct signalfd_siginfo info;
    return read(console->fd, &info, sizeof info) == sizeof info ? (int)info.ssi_signo : 0;
}

static bool asks_to_stop(int number) {
    return number && number != SIGWINCH && number != SIGTSTP;
}

struct console *console_open(bool takes_stops, struct error *error) {
    static const int stops[] = {SIGINT, SIGTERM, SIGQUIT, SIGHUP};
    struct console *console = xcalloc(1, sizeof *console);
    sigemptyset(&console->signals);
    sigaddset(&console->signals, SIGWINCH);
    for (size_t i = 0; takes_stops && i < COUNT_OF(stops); i++)
        watch(console, stops[i]);
    watch(console, SIGTSTP);
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = keep_from_curses}, &console->on_suspend);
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
    while (console->fd >= 0 && take_signal(console))
        continue;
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
        int number = fds[SIGNALS].revents ? take_signal(console) : 0;
        if (asks_to_stop(number) || fds[STOP].revents || fds[KEYS].revents & ~POLLIN)
            return CONSOLE_STOP;
        if (number)
            return number == SIGWINCH ? CONSOLE_RESIZED : CONSOLE_SUSPENDING;
        if (fds[KEYS].revents || fds[CALLER].revents)
            return fds[KEYS].revents ? CONSOLE_INPUT : CONSOLE_READABLE;
    }
}

bool console_suspend(struct console *console, int stop_fd) {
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
        if (poll(&(struct pollfd){stop_fd, POLLIN}, 1, BACKGROUND_CHECK_MILLISECONDS) > 0 ||
            asks_to_stop(take_signal(console)))
            return false;
    return true;
}
