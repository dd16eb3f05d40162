/* forbid CALL[,...] ERRNO COMMAND...: runs the command under a seccomp filter that refuses those
 * system calls, as a container's profile does. ERRNO is a name such as EPERM, a number, or KILL. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

struct named {
    const char *name;
    unsigned number;
};

static const struct named calls[] = {
    {"perf_event_open", SYS_perf_event_open},
    {"bpf", SYS_bpf},
    {"ptrace", SYS_ptrace},
    {"timer_create", SYS_timer_create},
    {"process_vm_readv", SYS_process_vm_readv},
    {"fsopen", SYS_fsopen},
    {"pidfd_open", SYS_pidfd_open},
    {0},
};
enum { KILL = 0 };
static const struct named errors[] = {
    {"KILL", KILL},     {"EPERM", EPERM},   {"EACCES", EACCES},
    {"ENOSYS", ENOSYS}, {"EINVAL", EINVAL}, {0},
};

static unsigned look_up(const struct named *table, const char *name) {
    for (; table->name; table++)
        if (strcmp(table->name, name) == 0)
            return table->number;
    char *end;
    unsigned number = (unsigned)strtoul(name, &end, 10);
    if (*end || end == name) {
        fprintf(stderr, "forbid: unknown name %s\n", name);
        exit(2);
    }
    return number;
}

static void refuse(unsigned call, unsigned error) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K,
                 error == KILL ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) {
        perror("forbid: seccomp");
        exit(2);
    }
}

int main(int argc, char **argv) {
    if (argc < 4) {
        fputs("usage: forbid CALL[,...] ERRNO COMMAND...\n", stderr);
        return 2;
    }
    for (char *rest = argv[1], *name; (name = strsep(&rest, ","));)
        refuse(look_up(calls, name), look_up(errors, argv[2]));
    execvp(argv[3], argv + 3);
    perror(argv[3]);
    return 127;
}
