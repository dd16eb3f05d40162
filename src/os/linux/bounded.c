#include "os/bounded.h"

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

static bool finish(pthread_t thread, uint64_t time_limit) {
    uint64_t end = clock_wall() + time_limit;
    struct timespec deadline = {(time_t)(end / SECOND), (long)(end % SECOND)};
    void *result = NULL;
    if (pthread_timedjoin_np(thread, &result, &deadline) != 0) {
        pthread_cancel(thread);
        pthread_join(thread, &result);
    }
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
