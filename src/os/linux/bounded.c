#include "os/bounded.h"

#include "base/alloc.h"
#include "os/clock.h"

#include <pthread.h>
#include <time.h>

struct call {
    void (*work)(void *context);
    void *context;
};

static void *run(void *argument) {
    const struct call *call = argument;
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    call->work(call->context);
    pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, NULL);
    return NULL;
}

/* UINT64_MAX if it is not known, as after the thread's end. */
static uint64_t cpu_time_of(pthread_t thread) {
    clockid_t clock;
    struct timespec used;
    if (pthread_getcpuclockid(thread, &clock) != 0 || clock_gettime(clock, &used) != 0)
        return UINT64_MAX;
    return (uint64_t)used.tv_sec * SECOND + (uint64_t)used.tv_nsec;
}

static bool finish(pthread_t thread, uint64_t time_limit) {
    void *result = NULL;
    for (uint64_t used = 0; used < time_limit; used = cpu_time_of(thread)) {
        uint64_t end = clock_wall() + MAX_OF(time_limit - used, MILLISECOND);
        struct timespec deadline = {(time_t)(end / SECOND), (long)(end % SECOND)};
        if (pthread_timedjoin_np(thread, NULL, &deadline) == 0)
            return true;
    }
    pthread_cancel(thread);
    pthread_join(thread, &result);
    return result != PTHREAD_CANCELED;
}

bool bounded_call(void (*work)(void *context), void *context, size_t stack_size,
                  uint64_t time_limit) {
    struct call call = {work, context};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_size);
    pthread_t thread;
    bool started = pthread_create(&thread, &attributes, run, &call) == 0;
    pthread_attr_destroy(&attributes);
    return started && finish(thread, time_limit);
}
