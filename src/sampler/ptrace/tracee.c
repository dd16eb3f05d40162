#include "sampler/ptrace/tracee.h"

#include "event/permissions.h"
#include "os/file.h"
#include "os/proc.h"
#include "os/process_memory.h"
#include "sampler/ptrace/registers.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STACK_COPY_SIZE = 256 * 1024, CHAIN_LIMIT = 127, TRIAL_PATIENCE = 1000 };

struct trial {
    int tid, errnum;
    long tracer;
};

/* Detaching takes a stop, but a tracer that ends lets go without one. */
static void *seize_and_end(void *argument) {
    struct trial *trial = argument;
    trial->tracer = syscall(SYS_gettid);
    trial->errnum = ptrace(PTRACE_SEIZE, trial->tid, 0, 0) == 0 ? 0 : errno;
    return NULL;
}

static long status_number(int tid, const char *field) {
    char *text = proc_status_field(tid, field);
    long number = text ? strtol(text, NULL, 10) : 0;
    free(text);
    return number;
}

static bool explain_refusal(int tid, int errnum, struct error *error) {
    int64_t scope = file_read_number("/proc/sys/kernel/yama/ptrace_scope", 0);
    long tracer = status_number(tid, "TracerPid");
    if (errnum == ESRCH)
        return error_set(error, "process %d has ended", tid);
    if (tracer)
        return error_set(error, "process %d is being traced already, by %ld", tid, tracer);
    if (status_number(tid, "Uid") != (long)getuid())
        return error_set(error,
                         "process %d belongs to another user; run perch as that user, or as root "
                         "with CAP_SYS_PTRACE",
                         tid);
    if (scope)
        return error_set(error, "kernel.yama.ptrace_scope is %d; %s", (int)scope,
                         scope == 1 ? "start the program under perch, or run perch with sudo"
                                    : "only root may trace at 2, and nobody at 3");
    return error_system(error, errnum, "process %d may not be traced without CAP_SYS_PTRACE", tid);
}

bool tracee_try(int tid, struct error *error) {
    if (permissions_filter_refuses(SYS_ptrace))
        return error_set(error, "a seccomp filter refuses ptrace");
    struct trial trial = {tid};
    pthread_t thread;
    int errnum = pthread_create(&thread, NULL, seize_and_end, &trial);
    if (errnum)
        return error_system(error, errnum, "cannot start a thread");
    pthread_join(thread, NULL);
    for (int i = 0; i < TRIAL_PATIENCE && syscall(SYS_tgkill, getpid(), trial.tracer, 0) == 0; i++)
        usleep(100);
    return !trial.errnum || explain_refusal(tid, trial.errnum, error);
}

bool tracee_interrupt(int tid) {
    if (ptrace(PTRACE_SEIZE, tid, 0, 0) != 0)
        return false;
    ptrace(PTRACE_INTERRUPT, tid, 0, 0);
    return true;
}

/* A stop is only looked at. So if perch dies, the kernel still delivers the signal that it was
 * for; and the command's status is left for those who wait for it. */
enum tracee_news tracee_next(bool wait, struct tracee_stop *stop) {
    siginfo_t info = {0};
    int options = WSTOPPED | WEXITED | WNOWAIT | __WALL | __WNOTHREAD | (wait ? 0 : WNOHANG);
    if (waitid(P_ALL, 0, &info, options) != 0 && errno == ECHILD)
        return TRACEE_NONE_LEFT;
    bool trapped = info.si_code == CLD_TRAPPED, is_event = info.si_status >> 8;
    *stop = (struct tracee_stop){
        .tid = info.si_pid,
        .signal = trapped && !is_event ? info.si_status : 0,
        .as_asked = trapped && info.si_status == (PTRACE_EVENT_STOP << 8 | SIGTRAP),
        .ended = !trapped,
    };
    return info.si_pid ? TRACEE_STOPPED : TRACEE_NOT_YET;
}

void tracee_release(const struct tracee_stop *stop) {
    if (stop->ended) {
        waitpid(stop->tid, NULL, __WALL | WNOHANG);
        return;
    }
    if (stop->as_asked)
        registers_restart_call(stop->tid);
    ptrace(PTRACE_DETACH, stop->tid, 0, (long)stop->signal);
}

static bool read_frame(int tid, const struct stack_copy *stack, uint64_t fp, uint64_t frame[2]) {
    size_t size = 2 * sizeof *frame;
    if (stack->size < size || fp - stack->start > stack->size - size)
        return fp && fp % 8 == 0 && process_memory_read(tid, fp, frame, size) == size;
    memcpy(frame, stack->bytes + (fp - stack->start), size);
    return true;
}

/* Go's frames go on from one stack to another, where only their frame pointers lead. */
static void read_chain(int tid, const struct raw_sample *sample, u64_vec *chain) {
    uint64_t frame[2] = {sample->registers.values[machine_for(ARCH_HOST)->fp],
                         sample->registers.pc};
    do
        vec_push(chain, frame[1]);
    while (chain->count < CHAIN_LIMIT && read_frame(tid, &sample->stack, frame[0], frame));
}

bool tracee_read(int tid, struct tracee_memory *memory, struct raw_sample *sample) {
    bool in_call = false;
    if (!registers_read(tid, &sample->registers, &in_call))
        return false;
    uint64_t sp = sample->registers.values[machine_for(sample->registers.arch)->sp];
    vec_reserve(&memory->stack, (size_t)STACK_COPY_SIZE);
    size_t size = process_memory_read(tid, sp, memory->stack.items, STACK_COPY_SIZE);
    sample->mode = in_call ? MODE_SYSTEM : MODE_USER;
    sample->stack = (struct stack_copy){memory->stack.items, sp, size,
                                        size == STACK_COPY_SIZE ? TRUNCATION_STACK_LIMIT
                                        : size                  ? TRUNCATION_OTHER_STACK
                                                                : TRUNCATION_NO_STACK};
    memory->chain.count = 0;
    if (sample->registers.arch == ARCH_HOST)
        read_chain(tid, sample, &memory->chain);
    sample->user_chain = (struct address_chain){memory->chain.items, memory->chain.count};
    return true;
}

void tracee_memory_free(struct tracee_memory *memory) {
    vec_free(&memory->stack);
    vec_free(&memory->chain);
}
