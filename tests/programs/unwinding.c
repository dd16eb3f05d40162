/* Stacks that are hard to walk. */
#include "scenario.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define USE(memory) __asm__ volatile("" : : "r"(memory) : "memory")

FRAME void leaf(void) {
    BURN(0.2);
}

FRAME void recurse(int depth) {
    char frame[64];
    memset(frame, depth, sizeof frame);
    USE(frame);
    if (depth > 1)
        recurse(depth - 1);
    else
        leaf();
    NO_TAIL_CALL();
}

FRAME void shallow(void) {
    recurse(300);
    NO_TAIL_CALL();
}

FRAME void deep(void) {
    recurse(10000);
    NO_TAIL_CALL();
}

FRAME void huge_frame(void) {
    char frame[1 << 20];
    memset(frame, 1, sizeof frame);
    USE(frame);
    leaf();
    USE(frame);
}

/* Far enough down that start-up has not touched its pages either. */
FRAME void untouched_buffer(void) {
    char buffer[48 * 1024];
    USE(buffer);
    leaf();
    USE(buffer);
}

FRAME __attribute__((noreturn)) void never_returns(void) {
    BURN(0.2);
    _exit(0);
}

FRAME void ends_in_call(void) {
    never_returns();
}

FRAME void next_function(void) {
    puts("never called");
}

FRAME void handler(int number) {
    leaf();
    NO_TAIL_CALL();
}

FRAME void raises(int flags) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
    raise(SIGUSR1);
    NO_TAIL_CALL();
}

FRAME void signalled(void) {
    raises(0);
    NO_TAIL_CALL();
}

FRAME void alternate_stack(void) {
    static char stack[256 * 1024];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    raises(SA_ONSTACK);
    NO_TAIL_CALL();
}

FRAME void reads_clock(void) {
    struct timespec now;
    for (double until = thread_seconds() + 0.3; thread_seconds() < until;)
        for (int i = 0; i < 10000; i++)
            clock_gettime(CLOCK_MONOTONIC, &now);
}

/* So short that most of its time goes to its prologue and epilogue. */
FRAME long tiny(long value) {
    __asm__ volatile("" : "+r"(value) : : "bx", "si", "di", "memory");
    return value + labs(value);
}

FRAME void many_calls(void) {
    for (double until = thread_seconds() + 0.5; thread_seconds() < until;)
        for (long i = 0; i < 100000; i++)
            tiny(i);
}

FRAME void vforks(void) {
    for (double until = thread_seconds() + 0.15; thread_seconds() < until;) {
        pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
        if (child == 0)
            _exit(0);
        waitpid(child, NULL, 0);
    }
}

FRAME void fiber_body(void) {
    leaf();
    NO_TAIL_CALL();
}

FRAME void fiber(void) {
    static char stack[128 * 1024];
    ucontext_t back, context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    context.uc_link = &back;
    makecontext(&context, fiber_body, 0);
    swapcontext(&back, &context);
}

int main(int argc, char **argv) {
    static const struct scenario scenarios[] = {{"shallow", shallow},
                                                {"deep", deep},
                                                {"huge_frame", huge_frame},
                                                {"untouched_buffer", untouched_buffer},
                                                {"ends_in_call", ends_in_call},
                                                {"signalled", signalled},
                                                {"alternate_stack", alternate_stack},
                                                {"reads_clock", reads_clock},
                                                {"many_calls", many_calls},
                                                {"vforks", vforks},
                                                {"fiber", fiber},
                                                {0}};
    RUN_SCENARIO(scenarios, argc, argv);
}
