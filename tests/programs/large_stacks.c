/* Stacks that the kernel's own copy cuts short, and processes that its timers miss. */
#include "scenario.h"

#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define USE(memory) __asm__ volatile("" : : "r"(memory) : "memory")

enum { DEPTH = 10000, MEGABYTE = 1 << 20, PAGE = 4096 };

FRAME void leaf(void) {
    BURN(0.3);
}

FRAME void recurse(int depth, void (*innermost)(void)) {
    char frame[48];
    memset(frame, depth, sizeof frame);
    USE(frame);
    if (depth > 1)
        recurse(depth - 1, innermost);
    else
        innermost();
    NO_TAIL_CALL();
}

FRAME void deep(void) {
    recurse(DEPTH, leaf);
    NO_TAIL_CALL();
}

FRAME void huge_frame(void) {
    char frame[MEGABYTE];
    memset(frame, 1, sizeof frame);
    USE(frame);
    leaf();
    USE(frame);
}

FRAME void untouched_frame(void) {
    char frame[MEGABYTE];
    USE(frame);
    leaf();
    USE(frame);
}

FRAME void *thread_entry(void *body) {
    ((void (*)(void))body)();
    NO_TAIL_CALL();
    return NULL;
}

static void run_in_thread(void (*body)(void)) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 32 * MEGABYTE);
    pthread_create(&thread, &attributes, thread_entry, (void *)body);
    pthread_join(thread, NULL);
}

FRAME void deep_thread(void) {
    run_in_thread(deep);
}

FRAME void deep_fiber(void) {
    size_t guard = 64 * 1024, size = 2 * MEGABYTE;
    char *memory = mmap(NULL, size + 2 * guard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memory + guard, size, PROT_READ | PROT_WRITE);
    ucontext_t back, context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = memory + guard, .ss_size = size};
    context.uc_link = &back;
    makecontext(&context, deep, 0);
    swapcontext(&back, &context);
}

FRAME void handler(int number) {
    leaf();
    NO_TAIL_CALL();
}

FRAME void raises(void) {
    raise(SIGUSR1);
    NO_TAIL_CALL();
}

FRAME void deep_signal(void) {
    static char stack[256 * 1024];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    recurse(DEPTH, raises);
    NO_TAIL_CALL();
}

/* The largest stacks get only a few samples a second. */
FRAME void long_leaf(void) {
    for (int i = 0; i < 4; i++)
        leaf();
}

FRAME void too_many_frames(void) {
    recurse(70000, long_leaf);
    NO_TAIL_CALL();
}

FRAME void oversized_frame(void) {
    char frame[9 * MEGABYTE];
    memset(frame, 1, sizeof frame);
    USE(frame);
    recurse(3, long_leaf);
    USE(frame);
}

FRAME void too_many_bytes(void) {
    run_in_thread(oversized_frame);
}

/* As if a page of callers had been swapped out. */
FRAME void hides_callers(void) {
    char here;
    void *page = (void *)(((uintptr_t)&here + 4 * PAGE) & -(uintptr_t)PAGE);
    mprotect(page, PAGE, PROT_NONE);
    leaf();
    mprotect(page, PAGE, PROT_READ | PROT_WRITE);
}

FRAME void unreadable_page(void) {
    recurse(1000, hides_callers);
    NO_TAIL_CALL();
}

FRAME void burn_below(void) {
    BURN(0.05);
}

FRAME void burn_above(void) {
    BURN(0.05);
}

FRAME void half_deep(void) {
    for (int round = 0; round < 12; round++) {
        recurse(DEPTH, burn_below);
        burn_above();
    }
}

FRAME void faults(void) {
    char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < 200000; i++) {
        *page = 1;
        madvise(page, PAGE, MADV_DONTNEED);
    }
}

FRAME void deep_faults(void) {
    recurse(DEPTH, faults);
    NO_TAIL_CALL();
}

FRAME void sleeps(void) {
    usleep(200000);
    NO_TAIL_CALL();
}

FRAME void naps_then_sleeps(void) {
    for (int nap = 0; nap < 200; nap++)
        usleep(10);
    sleeps();
    NO_TAIL_CALL();
}

FRAME void deep_wait(void) {
    recurse(DEPTH, sleeps);
    NO_TAIL_CALL();
}

FRAME void deep_naps(void) {
    recurse(DEPTH, naps_then_sleeps);
    NO_TAIL_CALL();
}

FRAME void brief_work(void) {
    for (double until = thread_seconds() + 0.0003; thread_seconds() < until;)
        for (int step = 0; step < 10000; step++)
            __asm__ volatile("");
}

FRAME void brief_children(void) {
    for (int i = 0; i < 1000; i++) {
        if (fork() == 0) {
            brief_work();
            _exit(0);
        }
        wait(NULL);
    }
}

/* Two functions in an order that never repeats, with work at every depth. */
FRAME void right(int depth, unsigned path);

#define WANDER(depth, path)                                                    \
    for (int step = 0; step < 50000; step++)                                   \
        __asm__ volatile("");                                                  \
    if ((depth) > 1)                                                           \
        ((path) >> 31 ? left : right)((depth)-1, (path)*1664525 + 1013904223); \
    NO_TAIL_CALL()

FRAME void left(int depth, unsigned path) {
    WANDER(depth, path);
}

FRAME void right(int depth, unsigned path) {
    WANDER(depth, path);
}

FRAME void wanders(void) {
    left(DEPTH, 1);
    NO_TAIL_CALL();
}

int main(int argc, char **argv) {
    static const struct scenario scenarios[] = {{"deep", deep},
                                                {"huge_frame", huge_frame},
                                                {"untouched_frame", untouched_frame},
                                                {"deep_thread", deep_thread},
                                                {"deep_fiber", deep_fiber},
                                                {"too_many_frames", too_many_frames},
                                                {"too_many_bytes", too_many_bytes},
                                                {"unreadable_page", unreadable_page},
                                                {"half_deep", half_deep},
                                                {"deep_faults", deep_faults},
                                                {"deep_signal", deep_signal},
                                                {"deep_wait", deep_wait},
                                                {"deep_naps", deep_naps},
                                                {"brief_children", brief_children},
                                                {"wanders", wanders},
                                                {0}};
    RUN_SCENARIO(scenarios, argc, argv);
}
