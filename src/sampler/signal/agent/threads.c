/* Following threads from start to end. */
#include "sampler/signal/agent/agent.h"

#include <sys/resource.h>

#define MAIN_STACK_LIMIT (128 * MIB)

enum {
    THREAD_LIMIT = 32768,
    /* The C library's frames above a thread's first function. Its descriptor, which is larger,
     * lies above those, so this much is always mapped. */
    ENTRY_FRAMES_SIZE = 1024,
    DESCRIPTOR_ROOM = 4096,
};

THREAD_LOCAL struct thread *own_thread;

static struct thread threads[THREAD_LIMIT];
static _Atomic size_t threads_used;
static pthread_key_t end_key;

static struct thread *take_thread(void) {
    for (size_t i = 0; i < THREAD_LIMIT; i++) {
        if (threads[i].taken || atomic_exchange(&threads[i].taken, true))
            continue;
        for (size_t used = threads_used; used <= i;)
            atomic_compare_exchange_weak(&threads_used, &used, i + 1);
        return &threads[i];
    }
    tell_gap(GAP_NO_TIMER, NULL);
    return NULL;
}

/* Once retired, the slot stays taken: its signal stack cannot be removed without a system call. */
static void end_thread(void *slot) {
    struct thread *thread = slot;
    if (agent.retired || !agent_is_at_home())
        return;
    timer_stop(thread);
    own_thread = NULL;
    if (thread->samples)
        tell(RECORD_THREAD_END, 0);
    signal_stack_remove(thread);
    thread->taken = false;
}

static void begin_thread(struct thread *thread, bool blocked) {
    own_thread = thread;
    pthread_setspecific(end_key, thread);
    signal_stack_install(thread);
    timer_prepare(thread);
    mask_adopt(blocked);
}

void threads_start_main(uintptr_t stack_top) {
    struct rlimit limit = {0};
    struct thread *thread = take_thread();
    raw_call(SYS_prlimit64, 0, RLIMIT_STACK, NULL, &limit);
    pthread_key_create(&end_key, end_thread);
    thread->stack_top = stack_top;
    thread->stack_size = MIN_OF(limit.rlim_cur, MAIN_STACK_LIMIT);
    begin_thread(thread, false);
}

/* No timer is inherited, and no other thread. */
void threads_restart_after_fork(void) {
    agent.uses_itimer = false;
    for (size_t i = 0; i < threads_used; i++) {
        threads[i].has_timer = false;
        threads[i].taken = &threads[i] == own_thread;
    }
}

void threads_stop_all(void) {
    itimer_yield(0);
    for (size_t i = 0; i < threads_used; i++)
        timer_stop(&threads[i]);
}

/* The size that was asked for includes the descriptor and the thread's variables. What is counted
 * as stack must not reach below it, where a fiber's may lie behind a guard page. */
static void measure_stack(struct thread *thread, uintptr_t frame) {
    size_t above = (uintptr_t)pthread_self() + DESCRIPTOR_ROOM - frame;
    thread->stack_top = frame + ENTRY_FRAMES_SIZE;
    thread->stack_size = thread->stack_size > above ? thread->stack_size - above : 0;
}

__attribute__((noinline)) static void enter_thread(struct thread *thread) {
    if (!agent_is_active())
        return;
    measure_stack(thread, (uintptr_t)__builtin_frame_address(0));
    begin_thread(thread, thread->starts_blocked);
}

/* It ends in a jump, and so leaves no frame in the program's stacks. */
static void *run_thread(void *slot) {
    struct thread *thread = slot;
    enter_thread(thread);
    return thread->start(thread->argument);
}

static size_t stack_size_of(const pthread_attr_t *attributes) {
    size_t size = 0;
    pthread_attr_t usual;
    if (attributes) {
        pthread_attr_getstacksize(attributes, &size);
    } else if (pthread_attr_init(&usual) == 0) {
        pthread_attr_getstacksize(&usual, &size);
        pthread_attr_destroy(&usual);
    }
    return size;
}

static struct thread *prepare_thread(const pthread_attr_t *attributes, void *(*start)(void *),
                                     void *argument) {
    struct thread *thread = agent_is_active() && agent_is_at_home() ? take_thread() : NULL;
    if (!thread)
        return NULL;
    thread->start = start;
    thread->argument = argument;
    thread->starts_blocked = mask_is_blocked();
    thread->stack_size = stack_size_of(attributes);
    return thread;
}

EXPORTED int pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*start)(void *),
                            void *argument) {
    struct thread *thread = prepare_thread(attributes, start, argument);
    if (!thread)
        return originals()->pthread_create(id, attributes, start, argument);
    int result = originals()->pthread_create(id, attributes, run_thread, thread);
    if (result != 0)
        thread->taken = false;
    return result;
}

/* The two kinds of function differ only in what they leave in the result's register. */
EXPORTED int thrd_create(thrd_t *id, thrd_start_t start, void *argument) {
    struct thread *thread = prepare_thread(NULL, (void *(*)(void *))(uintptr_t)start, argument);
    if (!thread)
        return originals()->thrd_create(id, start, argument);
    int result = originals()->thrd_create(id, (thrd_start_t)(uintptr_t)run_thread, thread);
    if (result != thrd_success)
        thread->taken = false;
    return result;
}
