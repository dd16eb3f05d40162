#include "os/child.h"

#include "base/text.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/linux/witness.h"
#include "os/wakeup.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define ECHO_TIME (100 * MILLISECOND)

/* What perch changes for itself is kept here, to be put back for the command. */
struct interrupts {
    int fd;
    sigset_t mask;
    struct sigaction on_child, on_file_limit;
    struct rlimit open_files;
    struct signalfd_siginfo previous;
    uint64_t previous_at;
    bool claims_switch, switch_came;
};

struct child {
    pid_t pid;
    char *name;
    int channel; /* a byte on it starts the command; an errno comes back if exec fails */
    bool ended;
    int status;
    struct rusage usage;
    struct witness witness;
};

static void restore(const struct interrupts *interrupts) {
    setrlimit(RLIMIT_NOFILE, &interrupts->open_files);
    sigaction(SIGCHLD, &interrupts->on_child, NULL);
    sigaction(SIGXFSZ, &interrupts->on_file_limit, NULL);
    sigprocmask(SIG_SETMASK, &interrupts->mask, NULL);
}

static sigset_t watched_signals(void) {
    static const int always[] = {SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD, SIGPIPE};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(always); i++)
        sigaddset(&signals, always[i]);
    struct sigaction on_hangup;
    if (sigaction(SIGHUP, NULL, &on_hangup) == 0 && on_hangup.sa_handler != SIG_IGN)
        sigaddset(&signals, SIGHUP); /* nohup is respected */
    return signals;
}

/* A file that took the place of a closed standard error would get perch's notes. The command still
 * finds these closed. */
static void fill_standard_streams(void) {
    int spare;
    do
        spare = open("/dev/null", O_RDONLY | O_CLOEXEC);
    while (spare >= 0 && spare <= STDERR_FILENO);
    if (spare >= 0)
        close(spare);
}

struct interrupts *interrupts_open(struct error *error) {
    fill_standard_streams();
    struct interrupts *interrupts = xcalloc(1, sizeof *interrupts);
    sigset_t signals = watched_signals();
    sigprocmask(SIG_BLOCK, &signals, &interrupts->mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &interrupts->on_child);
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, &interrupts->on_file_limit);
    getrlimit(RLIMIT_NOFILE, &interrupts->open_files);
    file_raise_open_limit();
    interrupts->fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    if (interrupts->fd >= 0)
        return interrupts;
    error_fill(error, errno, false, "cannot watch for signals");
    interrupts_close(interrupts);
    return NULL;
}

int interrupts_fd(const struct interrupts *interrupts) {
    return interrupts->fd;
}

void interrupts_claim_switch(struct interrupts *interrupts) {
    interrupts->claims_switch = true;
}

bool interrupts_take_switch(struct interrupts *interrupts) {
    bool came = interrupts->switch_came;
    interrupts->switch_came = false;
    return came;
}

/* timeout signals perch and then its whole group: one request, heard twice. */
static bool is_echo(struct interrupts *interrupts, const struct signalfd_siginfo *info) {
    uint64_t now = clock_monotonic();
    bool echo = info->ssi_pid && info->ssi_pid == interrupts->previous.ssi_pid &&
                info->ssi_signo == interrupts->previous.ssi_signo &&
                now - interrupts->previous_at < ECHO_TIME;
    interrupts->previous = *info;
    interrupts->previous_at = now;
    return echo;
}

/* Sees to it that the command has the signal once. Whether it asks perch to stop. */
static bool take_signal(struct interrupts *interrupts, const struct signalfd_siginfo *info,
                        struct child *child) {
    int number = (int)info->ssi_signo;
    bool to_group = child && witness_saw(&child->witness, number);
    if (number == SIGUSR2 && interrupts->claims_switch) {
        interrupts->switch_came = true;
        return false;
    }
    if (is_echo(interrupts, info) && !to_group)
        return false;
    if (child && !to_group && info->ssi_code != SI_KERNEL && (pid_t)info->ssi_pid != child->pid)
        child_signal(child, number);
    return number != SIGUSR1 && number != SIGUSR2;
}

int interrupts_take(struct interrupts *interrupts, struct child *child) {
    int last = 0;
    struct signalfd_siginfo info;
    while (read(interrupts->fd, &info, sizeof info) == sizeof info)
        if (info.ssi_signo != SIGCHLD && info.ssi_signo != SIGPIPE &&
            take_signal(interrupts, &info, child))
            last = (int)info.ssi_signo;
    return last;
}

void interrupts_close(struct interrupts *interrupts) {
    if (!interrupts)
        return;
    if (interrupts->fd >= 0) {
        interrupts_take(interrupts, NULL);
        close(interrupts->fd);
    }
    restore(interrupts);
    free(interrupts);
}

static _Noreturn void become_command(const struct interrupts *interrupts, const char *const *argv,
                                     const string_vec *environment, int channel) {
    char go;
    if (read(channel, &go, 1) != 1)
        _exit(STATUS_PERCH_FAILED);
    for (size_t i = 0; environment && i < environment->count; i++)
        putenv(environment->items[i]);
    restore(interrupts);
    execvp(argv[0], (char *const *)argv);
    int errnum = errno;
    send(channel, &errnum, sizeof errnum, MSG_NOSIGNAL);
    _exit(errnum == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

struct child *child_prepare(const struct interrupts *interrupts, const char *const *argv,
                            const string_vec *environment, struct error *error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        error_fill(error, errno, false, "cannot start %s", argv[0]);
        return NULL;
    }
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        become_command(interrupts, argv, environment, ends[1]);
    }
    int errnum = errno;
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        error_fill(error, errnum, false, "cannot start %s", argv[0]);
        return NULL;
    }
    struct child *child = xcalloc(1, sizeof *child);
    *child = (struct child){.pid = pid, .name = xstrdup(argv[0]), .channel = ends[0]};
    return child;
}

struct child *child_prepare_muted(const struct interrupts *interrupts, const char *const *argv,
                                  struct error *error) {
    text_vec words = {0};
    child_add_shell_words(&words, "exec \"$0\" \"$@\" </dev/null >/dev/null");
    do
        vec_push(&words, *argv);
    while (*argv++);
    struct child *child = child_prepare(interrupts, words.items, NULL, error);
    vec_free(&words);
    return child;
}

void child_add_shell_words(text_vec *words, const char *command) {
    vec_push(words, "/bin/sh");
    vec_push(words, "-c");
    vec_push(words, command);
}

int child_pid(const struct child *child) {
    return child->pid;
}

const char *child_obstacle(const struct child *child) {
    char *path = child_find_program(child->name);
    struct stat status;
    bool gains_privileges = path && stat(path, &status) == 0 &&
                            ((status.st_mode & S_ISUID && status.st_uid != geteuid()) ||
                             (status.st_mode & S_ISGID && status.st_gid != getegid()));
    free(path);
    return gains_privileges ? "the command is set-uid or set-gid, so the kernel lets nothing of it "
                              "be measured: run perch as its owner"
                            : NULL;
}

bool child_start(struct child *child, struct error *error) {
    witness_start(&child->witness); /* first, or it would miss a signal that came with the start */
    int errnum = 0;
    bool failed = send(child->channel, "", 1, MSG_NOSIGNAL) == 1 &&
                  recv(child->channel, &errnum, sizeof errnum, MSG_WAITALL) == sizeof errnum;
    close(child->channel);
    child->channel = -1;
    if (!failed)
        return true;
    child_wait(child);
    if (errnum == ENOENT && !strchr(child->name, '/'))
        return error_set(error, "cannot run %s: command not found", child->name);
    if (errnum == ENOENT && access(child->name, F_OK) == 0)
        return error_set(error, "cannot run %s: its interpreter is missing", child->name);
    return error_system(error, errnum, "cannot run %s", child->name);
}

/* Only looks, unless it has ended: a tracer in another thread has to see its stops. */
bool child_has_ended(struct child *child) {
    siginfo_t info = {0};
    if (child->ended)
        return true;
    if (waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
        info.si_code == CLD_EXITED || info.si_code == CLD_KILLED || info.si_code == CLD_DUMPED)
        child_wait(child);
    return child->ended;
}

int child_end_fd(const struct child *child) {
    return -1;
}

void child_wait(struct child *child) {
    while (!child->ended) {
        int status = 0;
        pid_t reaped = wait4(child->pid, &status, 0, &child->usage);
        child->ended = reaped < 0 ? errno != EINTR : !WIFSTOPPED(status);
        child->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
        if (reaped < 0)
            child->status = STATUS_PERCH_FAILED;
    }
}

enum child_news child_wait_until(struct child *child, struct interrupts *interrupts,
                                 uint64_t deadline) {
    while (!child_has_ended(child)) {
        if (deadline && clock_monotonic() >= deadline)
            return CHILD_RUNS;
        wait_for_any(&interrupts->fd, 1, deadline ? deadline : UINT64_MAX);
        if (interrupts_take(interrupts, child))
            return CHILD_INTERRUPTED;
    }
    return CHILD_ENDED;
}

void child_terminate(struct child *child, struct interrupts *interrupts) {
    static const int signals[] = {SIGTERM, SIGKILL};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (child_wait_until(child, interrupts, clock_monotonic() + (i + 1) * SECOND) !=
            CHILD_ENDED)
            child_signal(child, signals[i]);
    child_wait(child);
}

void child_signal(struct child *child, int signal) {
    if (!child->ended)
        kill(child->pid, signal);
}

int child_status(const struct child *child) {
    return child->status;
}

static uint64_t nanoseconds(struct timeval time) {
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_usec * MICROSECOND;
}

struct child_usage child_usage(const struct child *child) {
    const struct rusage *usage = &child->usage;
    return (struct child_usage){
        .user_time = nanoseconds(usage->ru_utime),
        .system_time = nanoseconds(usage->ru_stime),
        .minor_faults = (uint64_t)usage->ru_minflt,
        .major_faults = (uint64_t)usage->ru_majflt,
        .voluntary_switches = (uint64_t)usage->ru_nvcsw,
        .involuntary_switches = (uint64_t)usage->ru_nivcsw,
        .peak_resident_bytes = (uint64_t)usage->ru_maxrss * KIB,
    };
}

void child_free(struct child *child) {
    if (!child)
        return;
    if (child->channel >= 0) {
        close(child->channel);
        child_signal(child, SIGKILL);
        child_wait(child);
    }
    witness_stop(&child->witness);
    free(child->name);
    free(child);
}

static bool is_program(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

char *child_find_program(const char *name) {
    if (strchr(name, '/'))
        return is_program(name) ? xstrdup(name) : NULL;
    const char *search = getenv("PATH");
    string_vec folders = {0};
    text_split(search ? search : "/bin:/usr/bin", ':', &folders);
    char *found = NULL;
    for (size_t i = 0; i < folders.count && !found; i++) {
        char *path = xasprintf("%s/%s", folders.items[i], name);
        if (is_program(path))
            found = path;
        else
            free(path);
    }
    string_vec_free(&folders);
    return found;
}
