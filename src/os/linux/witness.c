#include "os/linux/witness.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Holding perch's files open would keep its events and pipes alive. */
static void keep_only(int channel) {
    dup2(channel, STDIN_FILENO);
    if (syscall(SYS_close_range, 1, ~0U, 0) != 0)
        for (int fd = 1; fd < channel + 16; fd++)
            close(fd);
}

static _Noreturn void answer_questions(int channel) {
    keep_only(channel);
    prctl(PR_SET_NAME, "signal-witness");
    for (char number; read(STDIN_FILENO, &number, 1) == 1;) {
        sigset_t signals;
        sigemptyset(&signals);
        sigaddset(&signals, number);
        /* A sender may signal perch first and the group just after, as timeout does. */
        char saw = (char)(sigtimedwait(&signals, NULL, &(struct timespec){0, 5000000}) == number);
        send(STDIN_FILENO, &saw, 1, MSG_NOSIGNAL);
    }
    _exit(0);
}

void witness_start(struct witness *witness) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    pid_t pid = fork();
    if (pid == 0)
        answer_questions(ends[1]);
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return;
    }
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 1},
               sizeof(struct timeval));
    *witness = (struct witness){pid, ends[0]};
}

bool witness_saw(const struct witness *witness, int signal) {
    char number = (char)signal, saw = 0;
    return witness->pid && send(witness->channel, &number, 1, MSG_NOSIGNAL) == 1 &&
           recv(witness->channel, &saw, 1, 0) == 1 && saw;
}

void witness_stop(struct witness *witness) {
    if (!witness->pid)
        return;
    close(witness->channel);
    kill(witness->pid, SIGKILL);
    waitpid(witness->pid, NULL, 0);
    *witness = (struct witness){0};
}
