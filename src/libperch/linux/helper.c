/* The keeper shares the program's memory, so that a large program pays for no copy of it. Like the
 * recorder before its exec, it runs with all signals blocked and calls the kernel directly. */
#include "libperch/internal.h"
#include "os/linux/raw_call.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Sanitizers watch the public name, and expect a thread of their own behind it. */
int __clone(int (*run)(void *), void *stack, int flags, void *argument, ...);

enum { STACK_SIZE = 64 * 1024, CANNOT_RUN = 126, POLL_MILLISECONDS = 2 };

struct perch_helper {
    _Alignas(16) char keeper_stack[STACK_SIZE], recorder_stack[STACK_SIZE];
    const char *const *words;
    int channel; /* a byte on it lets the recorder start, whose errors then come back */
    int keeper;
    _Atomic int recorder; /* 0 before it has started and after it has ended */
};

static void close_from(int first) {
    struct rlimit limit = {0};
    if (raw_call(SYS_close_range, first, ~0U, 0) == 0)
        return;
    raw_call(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    for (rlim_t fd = (rlim_t)first; fd < limit.rlim_cur && fd < 1 << 20; fd++)
        raw_call(SYS_close, fd);
}

static int become_recorder(void *argument) {
    const struct perch_helper *helper = argument;
    raw_call(SYS_execve, helper->words[0], helper->words, environ);
    return CANNOT_RUN;
}

/* It must hold none of the program's files open, and take none of its terminal's signals. */
static void leave_program(int channel) {
    static const uint64_t default_action[4];
    raw_call(SYS_setsid);
    raw_call(SYS_prctl, PR_SET_NAME, "perch-keeper");
    raw_call(SYS_rt_sigaction, SIGCHLD, default_action, NULL, RAW_SIGNAL_SET_SIZE);
    raw_call(SYS_dup3, channel, STDERR_FILENO, 0);
    raw_call(SYS_fcntl, STDERR_FILENO, F_SETFD, 0);
    close_from(STDERR_FILENO + 1);
    for (int fd = STDIN_FILENO; fd <= STDOUT_FILENO; fd++) {
        raw_call(SYS_close, fd);
        raw_call(SYS_openat, AT_FDCWD, "/dev/null", O_RDWR);
    }
}

static int keep(void *argument) {
    struct perch_helper *helper = argument;
    char go;
    leave_program(helper->channel);
    if (raw_call(SYS_read, STDERR_FILENO, &go, 1) != 1)
        return CANNOT_RUN;
    int recorder = __clone(become_recorder, helper->recorder_stack + STACK_SIZE,
                           CLONE_VM | CLONE_VFORK | SIGCHLD, helper);
    if (recorder < 0)
        return CANNOT_RUN;
    helper->recorder = recorder;
    raw_call(SYS_close, STDERR_FILENO);
    siginfo_t end = {0};
    raw_call(SYS_waitid, P_PID, recorder, &end, WEXITED | WNOWAIT, NULL);
    helper->recorder = 0;
    raw_call(SYS_wait4, recorder, NULL, 0, NULL);
    return end.si_code == CLD_EXITED ? end.si_status : 128 + end.si_status;
}

static int start_keeper(struct perch_helper *helper) {
    uint64_t all = UINT64_MAX, before = 0;
    raw_call(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, RAW_SIGNAL_SET_SIZE);
    helper->keeper = __clone(keep, helper->keeper_stack + STACK_SIZE, CLONE_VM, helper);
    raw_call(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, RAW_SIGNAL_SET_SIZE);
    if (helper->keeper < 0)
        return perch_fail(errno, "cannot start the recorder: %m");
    /* Yama lets only ancestors trace a process, unless it names another. */
    prctl(PR_SET_PTRACER, helper->keeper, 0, 0, 0);
    return 0;
}

/* Gives the recorder's exit status. The stacks stay if the keeper might still be on one. */
static int reap(struct perch_helper *helper) {
    int status = 0;
    if (helper->keeper <= 0 || TEMP_FAILURE_RETRY(waitpid(helper->keeper, &status, __WCLONE)) > 0)
        munmap(helper, sizeof *helper);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static int fail_as_told(int channel) {
    char text[PERCH_MESSAGE_SIZE] = "";
    for (size_t length = 0; length < sizeof text - 1;) {
        ssize_t size = TEMP_FAILURE_RETRY(read(channel, text + length, sizeof text - 1 - length));
        if (size <= 0)
            break;
        length += (size_t)size;
    }
    text[strcspn(text, "\n")] = '\0';
    const char *message = strncmp(text, "perch: ", 7) == 0 ? text + 7 : text;
    return perch_fail(EIO, "%s", *message ? message : "the recorder did not start");
}

/* It answers once it has attached; until then it has nothing to say but errors. */
static int await_recorder(const struct perch_helper *helper, int channel, char *socket_name) {
    send(channel, "", 1, MSG_NOSIGNAL);
    while (poll(&(struct pollfd){channel, POLLIN}, 1, POLL_MILLISECONDS) <= 0) {
        perch_socket_name(helper->recorder, socket_name);
        int result = perch_ask(socket_name, "targets");
        if (result != ECONNREFUSED)
            return result;
    }
    return fail_as_told(channel);
}

static void signal_recorder(const struct perch_helper *helper, int signal) {
    int recorder = helper->recorder;
    if (recorder)
        kill(recorder, signal);
}

int perch_helper_start(struct perch_helper **started, const char *const *words,
                       char socket_name[PERCH_SOCKET_NAME_SIZE]) {
    int ends[2];
    struct perch_helper *helper = mmap(NULL, sizeof *helper, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (helper == MAP_FAILED)
        return perch_fail(ENOMEM, "out of memory");
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        int result = perch_fail(errno, "cannot start the recorder: %m");
        reap(helper);
        return result;
    }
    helper->words = words;
    helper->channel = ends[1];
    int result = start_keeper(helper);
    close(ends[1]);
    result = result ? result : await_recorder(helper, ends[0], socket_name);
    close(ends[0]);
    *started = result ? NULL : helper;
    if (result) {
        signal_recorder(helper, SIGKILL);
        reap(helper);
    }
    return result;
}

int perch_helper_end(struct perch_helper *helper) {
    signal_recorder(helper, SIGTERM);
    int status = reap(helper);
    if (status > 128)
        return perch_fail(EIO, "the recorder was killed by signal %d", status - 128);
    return status ? perch_fail(EIO, "the recorder could not write its file") : 0;
}
