/* The unwinding stage: a thread that takes events off a queue and feeds them to a recorder. The
 * calls are for the draining thread, and none of them blocks but the last. */
#ifndef PERCH_RECORDER_PIPELINE_H
#define PERCH_RECORDER_PIPELINE_H

#include "recorder/raw_queue.h"
#include "recorder/recorder.h"

enum pipeline_order { PIPELINE_FLUSH = 1, PIPELINE_ROTATE, PIPELINE_CALL, PIPELINE_FINISH };

struct pipeline_call {
    bool (*function)(void *context, struct error *error);
    void *context;
    struct error *error;
    bool result;
};

struct pipeline;

/* The bytes that may wait in the queue, so that on a busy machine of that size the thread can stop
 * for a tenth of a second, to read a binary or to write. */
size_t pipeline_queue_limit(int cpu_count);

/* Both must outlive it. */
struct pipeline *pipeline_start(struct raw_queue *queue, struct recorder *recorder,
                                struct error *error);
/* Publishes the queue up to `time`, and has the order carried out there. One at a time. `argument`
 * is the next FILE for PIPELINE_ROTATE, and a struct pipeline_call for PIPELINE_CALL. After
 * PIPELINE_FINISH, whatever is still queued is taken too. */
void pipeline_order(struct pipeline *pipeline, enum pipeline_order order, uint64_t time,
                    void *argument);
/* Readable when an order is done or a write has failed. */
int pipeline_fd(const struct pipeline *pipeline);
/* Clears the descriptor. */
bool pipeline_is_busy(struct pipeline *pipeline);
bool pipeline_has_failed(struct pipeline *pipeline, struct error *error);
/* Only after PIPELINE_FINISH was ordered. Accepts NULL. */
void pipeline_free(struct pipeline *pipeline);

#endif
