#include "recorder/pipeline.h"

#include "base/units.h"
#include "os/priority.h"
#include "os/wakeup.h"

#include <pthread.h>

struct order {
    enum pipeline_order kind; /* 0 for none */
    uint64_t time;
    void *argument;
};

struct pipeline {
    struct raw_queue *queue;
    struct recorder *recorder;
    pthread_t thread;
    int fd;

    pthread_mutex_t lock;
    struct order order;
    bool failed;
    struct error error;
};

size_t pipeline_queue_limit(int cpu_count) {
    enum { FEWEST_SHARES = 8, MOST_SHARES = 256 };
    return (size_t)MIN_OF(MAX_OF(cpu_count, FEWEST_SHARES), MOST_SHARES) * 8 * MIB;
}

/* An order is due once the events before it are in. */
static struct order due_order(struct pipeline *pipeline, uint64_t watermark) {
    pthread_mutex_lock(&pipeline->lock);
    struct order order = pipeline->order;
    pthread_mutex_unlock(&pipeline->lock);
    bool due = order.kind == PIPELINE_FINISH ? watermark == UINT64_MAX : watermark >= order.time;
    return due ? order : (struct order){0};
}

static void make_call(struct pipeline_call *call) {
    call->result = call->function(call->context, call->error);
}

static bool carry_out(struct recorder *recorder, struct order order, uint64_t watermark,
                      struct error *error) {
    switch (order.kind) {
    case PIPELINE_FLUSH:
        return recorder_flush(recorder, watermark, error);
    case PIPELINE_ROTATE:
        return recorder_rotate(recorder, watermark, order.argument, error);
    case PIPELINE_CALL:
        make_call(order.argument);
        return true;
    case PIPELINE_FINISH:
        return recorder_finish(recorder, order.time, error);
    default:
        return recorder_advance(recorder, watermark, error);
    }
}

static void report(struct pipeline *pipeline, bool order_done, const struct error *failure) {
    pthread_mutex_lock(&pipeline->lock);
    if (order_done)
        pipeline->order.kind = 0;
    if (failure && !pipeline->failed) {
        pipeline->failed = true;
        pipeline->error = *failure;
    }
    pthread_mutex_unlock(&pipeline->lock);
    wakeup_set(pipeline->fd);
}

static void *run(void *argument) {
    struct pipeline *pipeline = argument;
    thread_prefer_prompt_wakeups(); /* among a thousand busy threads, a fair share is too little */
    for (struct order order = {0}; order.kind != PIPELINE_FINISH;) {
        uint64_t watermark = raw_queue_deliver(pipeline->queue, recorder_sink(pipeline->recorder));
        order = due_order(pipeline, watermark);
        struct error error;
        bool written = carry_out(pipeline->recorder, order, watermark, &error);
        if (order.kind || !written)
            report(pipeline, order.kind, written ? NULL : &error);
    }
    return NULL;
}

struct pipeline *pipeline_start(struct raw_queue *queue, struct recorder *recorder,
                                struct error *error) {
    int fd = wakeup_open(error);
    if (fd < 0)
        return NULL;
    struct pipeline *pipeline = xcalloc(1, sizeof *pipeline);
    *pipeline = (struct pipeline){queue, recorder, .fd = fd};
    pthread_mutex_init(&pipeline->lock, NULL);
    int errnum = pthread_create(&pipeline->thread, NULL, run, pipeline);
    if (!errnum)
        return pipeline;
    error_fill(error, errnum, false, "cannot start the unwinding thread");
    wakeup_close(fd);
    free(pipeline);
    return NULL;
}

void pipeline_order(struct pipeline *pipeline, enum pipeline_order order, uint64_t time,
                    void *argument) {
    pthread_mutex_lock(&pipeline->lock);
    pipeline->order = (struct order){order, time, argument};
    pthread_mutex_unlock(&pipeline->lock);
    raw_queue_publish(pipeline->queue, order == PIPELINE_FINISH ? UINT64_MAX : time);
}

int pipeline_fd(const struct pipeline *pipeline) {
    return pipeline->fd;
}

bool pipeline_is_busy(struct pipeline *pipeline) {
    wakeup_clear(pipeline->fd);
    pthread_mutex_lock(&pipeline->lock);
    bool busy = pipeline->order.kind;
    pthread_mutex_unlock(&pipeline->lock);
    return busy;
}

bool pipeline_has_failed(struct pipeline *pipeline, struct error *error) {
    pthread_mutex_lock(&pipeline->lock);
    bool failed = pipeline->failed;
    if (failed && error)
        *error = pipeline->error;
    pthread_mutex_unlock(&pipeline->lock);
    return failed;
}

void pipeline_free(struct pipeline *pipeline) {
    if (!pipeline)
        return;
    pthread_join(pipeline->thread, NULL);
    pthread_mutex_destroy(&pipeline->lock);
    wakeup_close(pipeline->fd);
    free(pipeline);
}
