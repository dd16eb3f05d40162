/* signals SCENARIO: programs that a sampler working by SIGPROF or ptrace could disturb. What each
 * prints must be the same with and without perch. */
#include "burn.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

static atomic_int finished, handled;

FRAME void *busy(void *unused) {
    BURN(0.3);
    finished = 1;
    return NULL;
}

static void run_threads(int count, void *(*run)(void *), const pthread_attr_t *attributes) {
    pthread_t threads[16];
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], attributes, run, NULL);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

FRAME void alone(void) {
    BURN(1.2);
}

FRAME void *together(void *unused) {
    BURN(0.15);
    return NULL;
}

static void one_then_eight(void) {
    alone();
    run_threads(8, together, NULL);
}

/* The sleeper works between its calls, so that it is sampled as it enters them. */
static void sleeper(void) {
    pthread_t thread;
    int failures = 0, epoll = epoll_create1(0);
    pthread_create(&thread, NULL, busy, NULL);
    for (int i = 0; i < 100 || !finished; i++) {
        struct epoll_event event;
        BURN(0.0005);
        failures += poll(NULL, 0, 1) != 0;
        BURN(0.0005);
        failures += nanosleep(&(struct timespec){0, 500000}, NULL) != 0;
        BURN(0.0005);
        failures += epoll_wait(epoll, &event, 1, 1) != 0;
    }
    pthread_join(thread, NULL);
    printf("%d calls failed\n", failures);
}

static void keeps_errno(void) {
    int changes = 0;
    for (double until = thread_seconds() + 0.2; thread_seconds() < until;) {
        *(volatile int *)&errno = EDOM;
        for (int i = 0; i < 100000; i++)
            changes += *(volatile int *)&errno != EDOM;
    }
    printf("errno changed %d times\n", changes);
}

static void show_state(void) {
    sigset_t mask, pending;
    struct sigaction action;
    struct itimerval timer;
    stack_t stack;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    sigpending(&pending);
    sigaction(SIGPROF, NULL, &action);
    getitimer(ITIMER_PROF, &timer);
    sigaltstack(NULL, &stack);
    printf("blocked %d, pending %d, default %d, ignored %d, timer %d, stack %d, handled %d\n",
           sigismember(&mask, SIGPROF), sigismember(&pending, SIGPROF),
           action.sa_handler == SIG_DFL, action.sa_handler == SIG_IGN,
           timerisset(&timer.it_interval), !(stack.ss_flags & SS_DISABLE), handled);
    fflush(stdout);
}

static void block_all(int how) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(how, &all, NULL);
}

static void *busy_and_show(void *unused) {
    busy(NULL);
    show_state();
    return NULL;
}

static void blocks(void) {
    show_state();
    block_all(SIG_BLOCK);
    run_threads(1, busy_and_show, NULL);
    kill(getpid(), SIGPROF);
    show_state();
    sigset_t all;
    sigfillset(&all);
    printf("took signal %d\n", sigwaitinfo(&all, NULL));
    block_all(SIG_UNBLOCK);
    busy_and_show(NULL);
}

static void count(int signal) {
    handled++;
}

static void handles(void) {
    signal(SIGPROF, count);
    busy_and_show(NULL);
    raise(SIGPROF);
    show_state();
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = count, .sa_flags = (int)SA_RESETHAND},
              NULL);
    raise(SIGPROF);
    busy_and_show(NULL);
    raise(SIGPROF); /* fatal now */
}

static void handles_and_blocks(void) {
    signal(SIGPROF, count);
    block_all(SIG_BLOCK);
    busy_and_show(NULL);
    block_all(SIG_UNBLOCK);
    show_state();
}

static void blocks_directly(void) {
    unsigned long all = ~0UL;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof all);
    busy(NULL);
    syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &all, NULL, sizeof all);
}

/* As another profiler's unwinder does. */
static void count_undisturbed(int signal) {
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    count(signal);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

static void own_timer(void) {
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = count_undisturbed}, NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 50000}, {0, 50000}}, NULL);
    while (handled < 6)
        BURN(0.001);
    printf("it took %s\n", thread_seconds() > 0.15 ? "its time" : "too little time");
}

static void passes_on(void) {
    signal(SIGPROF, SIG_IGN);
    block_all(SIG_BLOCK);
    execl("/nowhere", "nowhere", NULL);
    busy(NULL);
    execl("/proc/self/exe", "signals", "show_state", NULL);
}

/* Leaves less of the stack than a signal's frame takes. */
FRAME void *near_the_end(void *unused) {
    pthread_attr_t attributes;
    void *lowest;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &lowest, &size);
    volatile char *rest = __builtin_alloca((size_t)((char *)&size - (char *)lowest) - 700);
    *rest = 0;
    busy(NULL);
    return *rest ? NULL : unused;
}

static void tiny_stacks(void) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
    BURN(0.001); /* binds the functions that it calls */
    run_threads(1, near_the_end, &attributes);
}

static void be_busy(int signal) {
    busy(NULL);
    NO_TAIL_CALL();
}

static char *guarded(size_t size) {
    char *memory = mmap(NULL, size + 131072, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memory + 65536, size, PROT_READ | PROT_WRITE);
    return memory + 65536;
}

static void small_signal_stack(void) {
    size_t size = (size_t)sysconf(_SC_MINSIGSTKSZ) + 1024;
    BURN(0.001);
    sigaltstack(&(stack_t){.ss_sp = guarded(size), .ss_size = size}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = be_busy, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    busy_and_show(NULL);
}

static void useless_signal_stack(void) {
    sigaltstack(&(stack_t){.ss_sp = guarded(2048), .ss_size = 2048}, NULL);
    busy_and_show(NULL);
}

FRAME void on_fiber(void) {
    busy(NULL);
    NO_TAIL_CALL();
}

static void fiber(void) {
    ucontext_t own, other;
    getcontext(&other);
    other.uc_stack = (stack_t){.ss_sp = guarded(65536), .ss_size = 65536};
    other.uc_link = &own;
    makecontext(&other, on_fiber, 0);
    swapcontext(&own, &other);
}

FRAME int deep(int depth) {
    volatile char frame[16384]; /* most of which is never touched */
    frame[0] = (char)(depth ? deep(depth - 1) : !busy(NULL));
    return frame[0];
}

static void deep_stack(void) {
    deep(14);
}

static void *nothing(void *unused) {
    return NULL;
}

static void many_threads(void) {
    for (int i = 0; i < 2500; i++)
        run_threads(4, nothing, NULL);
    run_threads(1, busy, NULL);
}

static void closes_all(void) {
    printf("first free descriptor %d\n", open("/dev/null", O_RDONLY));
    closefrom(3);
    run_threads(1, busy, NULL);
}

#define ALLOW(call) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

static void enter_sandbox(int by_number) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        ALLOW(SYS_clock_gettime),
        ALLOW(SYS_exit_group),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    if (by_number)
        syscall(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
    else
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
    busy(NULL);
    exit(7);
}

static void sandbox(void) {
    enter_sandbox(0);
}

static void sandbox_by_number(void) {
    enter_sandbox(1);
}

/* Real-time signals are queued, so each must arrive. */
static void signals_itself(void) {
    int sent = 0;
    signal(SIGRTMIN, count);
    for (; thread_seconds() < 0.4; sent++)
        raise(SIGRTMIN);
    printf("%d signals were lost\n", sent - handled);
}

FRAME void in_calls(void) {
    static char bytes[1 << 20]; /* so that entering the kernel is no notable part of a call */
    int zero = open("/dev/zero", O_RDONLY);
    for (double until = thread_seconds() + 1; thread_seconds() < until;)
        for (int i = 0; i < 100 && read(zero, bytes, sizeof bytes) >= 0;)
            i++;
}

static void half_in_calls(void) {
    in_calls();
    BURN(1);
}

FRAME void nap(long milliseconds) {
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000}, NULL);
    NO_TAIL_CALL();
}

FRAME void *idle(void *unused) {
    pause();
    return NULL;
}

FRAME void long_nap(void) {
    nap(600);
    NO_TAIL_CALL();
}

FRAME void short_naps(void) {
    for (int i = 0; i < 60; i++)
        nap(10);
}

static void waits(void) {
    pthread_t thread;
    for (int i = 0; i < 50; i++)
        pthread_create(&thread, NULL, idle, NULL);
    long_nap();
    busy(NULL);
    short_naps();
}

FRAME void nap_unwatched(void) {
    nap(200);
    NO_TAIL_CALL();
}

static void nap_in_child(void) {
    nap(6);
    nap_unwatched();
    nap(20);
    _exit(0);
}

/* Holds up its parent, the recorder, at each moment early in a new process's wait. */
static void stalls_recorder(void) {
    for (int after = 7; after <= 14; after++) {
        if (!fork())
            nap_in_child();
        nap(after);
        kill(getppid(), SIGSTOP);
        nap(60);
        kill(getppid(), SIGCONT);
        wait(NULL);
    }
}

/* The second library lands where the first was. */
static void swaps_libraries(void) {
    for (int i = 0; i < 16; i++) {
        void *library = dlopen(i % 2 ? "./second.so" : "./first.so", RTLD_NOW);
        ((void (*)(void))dlsym(library, "enter"))();
        dlclose(library);
    }
}

#define SCENARIO(name) \
    { #name, name }

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        SCENARIO(one_then_eight),
        SCENARIO(sleeper),
        SCENARIO(keeps_errno),
        SCENARIO(show_state),
        SCENARIO(blocks),
        SCENARIO(handles),
        SCENARIO(handles_and_blocks),
        SCENARIO(blocks_directly),
        SCENARIO(own_timer),
        SCENARIO(passes_on),
        SCENARIO(tiny_stacks),
        SCENARIO(small_signal_stack),
        SCENARIO(useless_signal_stack),
        SCENARIO(fiber),
        SCENARIO(deep_stack),
        SCENARIO(many_threads),
        SCENARIO(closes_all),
        SCENARIO(sandbox),
        SCENARIO(sandbox_by_number),
        SCENARIO(signals_itself),
        SCENARIO(half_in_calls),
        SCENARIO(waits),
        SCENARIO(stalls_recorder),
        SCENARIO(swaps_libraries),
    };
    for (size_t i = 0; argc == 2 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            scenarios[i].run();
            return 0;
        }
    }
    return 2;
}
