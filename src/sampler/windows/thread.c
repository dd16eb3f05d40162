#include "sampler/windows/thread.h"

#include "os/clock.h"
#include "os/windows/process.h"

#include <intrin.h>
#include <winternl.h>

#define STACK_LIMIT MIB /* all of a stack of the usual size */
#define OTHER_STACK_LIMIT (64 * KIB)
/* They move in steps of 10 to 16 ms. */
#define TIMES_INTERVAL (5 * MILLISECOND)
#define CALIBRATION_TIME (2 * MILLISECOND)

enum { THREAD_BASICS = 0, THREAD_SYSTEM_FACTS = 40, ALLOCATION_OFFSET = 0x1478 };
enum { KERNEL_READY = 1, KERNEL_RUNNING, KERNEL_STANDBY, KERNEL_DEFERRED_READY = 7 };

/* THREAD_BASIC_INFORMATION */
struct thread_basics {
    NTSTATUS exit_status;
    uint64_t environment_block;
    CLIENT_ID ids;
    uint64_t affinity;
    LONG priority, base_priority;
};

static bool query(HANDLE thread, int kind, void *facts, ULONG size) {
    return NtQueryInformationThread(thread, (THREADINFOCLASS)kind, facts, size, NULL) >= 0;
}

static bool ask_state(HANDLE thread, enum thread_state *state, ULONG64 *cycles) {
    SYSTEM_THREAD_INFORMATION facts;
    if (!query(thread, THREAD_SYSTEM_FACTS, &facts, sizeof facts))
        return false;
    bool ready = facts.ThreadState == KERNEL_READY || facts.ThreadState == KERNEL_STANDBY ||
                 facts.ThreadState == KERNEL_DEFERRED_READY;
    *state = facts.ThreadState == KERNEL_RUNNING ? STATE_RUNNING
             : ready                             ? STATE_RUNNABLE
                                                 : STATE_WAITING;
    return QueryThreadCycleTime(thread, cycles);
}

/* A thread's cycles are those of the time stamp counter. */
static double measure_cycle_time(void) {
    uint64_t began = clock_monotonic(), cycles = __rdtsc(), now = began;
    while (now - began < CALIBRATION_TIME)
        now = clock_monotonic();
    return (double)(now - began) / (double)(__rdtsc() - cycles);
}

/* Windows 10 tells states. Its answers are believed only if they are right about this thread. */
void looker_prepare(struct looker *looker) {
    system_calls_find(&looker->calls);
    enum thread_state state;
    ULONG64 before = 0, after = 0;
    if (!ask_state(GetCurrentThread(), &state, &before) || state != STATE_RUNNING)
        return;
    looker->cycle_time = measure_cycle_time();
    looker->states_are_told = ask_state(GetCurrentThread(), &state, &after) && after > before;
}

void looker_free(struct looker *looker) {
    system_calls_free(&looker->calls);
    guardian_free(looker->guardian);
    vec_free(&looker->stack);
}

static void read_clocks(const struct looker *looker, struct held_thread *thread, uint64_t now) {
    struct thread_clocks *clocks = &thread->clocks;
    ULONG64 cycles = 0;
    clocks->told = looker->states_are_told;
    if (clocks->told && !ask_state(thread->handle, &clocks->state, &cycles))
        clocks->state = STATE_WAITING;
    if (cycles)
        clocks->cpu = (uint64_t)((double)cycles * looker->cycle_time);
    FILETIME unused, system, user;
    if (now < thread->times_due ||
        !GetThreadTimes(thread->handle, &unused, &unused, &system, &user))
        return;
    thread->times_due = now + TIMES_INTERVAL;
    clocks->system = filetime_span(system);
    if (!clocks->told)
        clocks->cpu = clocks->system + filetime_span(user);
}

void thread_begin(struct looker *looker, struct held_thread *thread) {
    uint64_t now = clock_monotonic();
    thread->times_due = 0;
    read_clocks(looker, thread, now);
    account_begin(&thread->account, thread->clocks, now);
}

static struct registers registers_from(const CONTEXT *context) {
    const uint64_t values[] = {context->Rax, context->Rdx, context->Rcx, context->Rbx,
                               context->Rsi, context->Rdi, context->Rbp, context->Rsp,
                               context->R8,  context->R9,  context->R10, context->R11,
                               context->R12, context->R13, context->R14, context->R15};
    struct registers registers = {ARCH_X86_64, .pc = context->Rip};
    for (unsigned i = 0; i < COUNT_OF(values); i++)
        registers_set(&registers, i, values[i]);
    return registers;
}

static bool is_on_known_stack(const struct held_thread *thread, uint64_t sp) {
    return sp >= thread->stack_end && sp < thread->stack_base;
}

/* They change when the thread switches to another fiber. */
static void read_stack_bounds(struct held_thread *thread) {
    struct thread_basics basics;
    if (!thread->environment_block && query(thread->handle, THREAD_BASICS, &basics, sizeof basics))
        thread->environment_block = basics.environment_block;
    uint64_t block[ALLOCATION_OFFSET / 8 + 1] = {0};
    process_read(thread->process, thread->environment_block, block, sizeof block);
    thread->stack_base = block[offsetof(NT_TIB, StackBase) / 8];
    thread->stack_end = block[ALLOCATION_OFFSET / 8];
}

static struct stack_copy copy_stack(struct looker *looker, struct held_thread *thread,
                                    uint64_t sp) {
    if (!is_on_known_stack(thread, sp))
        read_stack_bounds(thread);
    bool known = is_on_known_stack(thread, sp);
    size_t wanted = known ? MIN_OF(thread->stack_base - sp, STACK_LIMIT) : OTHER_STACK_LIMIT;
    size_t size = process_read(thread->process, sp, looker->stack.items, wanted);
    if (size < wanted)
        thread->stack_base = 0;
    bool is_cut = size == (known ? STACK_LIMIT : OTHER_STACK_LIMIT);
    return (struct stack_copy){looker->stack.items, sp, size,
                               is_cut ? TRUNCATION_STACK_LIMIT : TRUNCATION_BAD_FRAME};
}

static bool hold(struct guardian *guardian, struct held_thread *thread) {
    guardian->pid = (DWORD)thread->pid;
    guardian->count = thread->suspensions;
    guardian->tid = (DWORD)thread->tid;
    DWORD count = SuspendThread(thread->handle);
    if (count == (DWORD)-1)
        guardian->tid = 0;
    else
        guardian->count = thread->suspensions = count;
    return guardian->tid;
}

static void let_go(struct guardian *guardian, const struct held_thread *thread) {
    ResumeThread(thread->handle);
    guardian->tid = 0;
}

/* Nothing here may allocate, wait or fail for good: the thread is held. */
static bool examine(struct looker *looker, struct held_thread *thread, struct thread_look *look,
                    struct look_weights *weights, struct stack_copy *stack) {
    CONTEXT context = {.ContextFlags = CONTEXT_CONTROL | CONTEXT_EXCEPTION_REQUEST};
    context.ContextFlags |= CONTEXT_INTEGER;
    if (!GetThreadContext(thread->handle, &context))
        return false;
    struct registers registers = registers_from(&context);
    look->unmoved =
        registers.pc == thread->registers.pc &&
        memcmp(registers.values, thread->registers.values, sizeof registers.values) == 0;
    thread->registers = registers;
    look->place =
        thread->suspensions ? PLACE_WAIT_CALL : system_calls_place(&looker->calls, &context);
    *weights = account_take(&thread->account, look);
    if (!looker->wall && !weights->of[STATE_RUNNING])
        return false;
    *stack = copy_stack(looker, thread, context.Rsp);
    return true;
}

uint64_t thread_look(struct looker *looker, struct held_thread *thread, uint64_t tick) {
    uint64_t now = clock_monotonic();
    read_clocks(looker, thread, now);
    struct thread_look look = {now, tick, thread->clocks, PLACE_WAIT_CALL};
    if (!looker->wall && !account_may_be_running(&thread->account, look.clocks)) {
        account_take(&thread->account, &look);
        return 0;
    }
    struct raw_event event = {RAW_SAMPLE, (uint32_t)thread->pid, (uint32_t)thread->tid, NO_CPU,
                              now};
    struct look_weights weights;
    vec_reserve(&looker->stack, STACK_LIMIT);
    if (!hold(looker->guardian, thread))
        return 0;
    bool sampled = examine(looker, thread, &look, &weights, &event.sample.stack);
    let_go(looker->guardian, thread);
    looker->longest_hold = MAX_OF(looker->longest_hold, clock_monotonic() - now);
    if (!sampled)
        return 0;
    event.sample.registers = thread->registers;
    event.sample.mode = weights.mode;
    for (int state = STATE_RUNNING; state < (looker->wall ? STATE_COUNT : STATE_RUNNABLE);
         state++) {
        event.sample.state = state;
        event.sample.weight = weights.of[state];
        if (event.sample.weight)
            raw_emit(looker->sink, &event);
    }
    return thread->registers.pc;
}
