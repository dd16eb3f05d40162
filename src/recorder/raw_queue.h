/* Carries raw events from the thread that drains to the thread that unwinds, and puts them in order
 * of time. One thread may do both. */
#ifndef PERCH_RECORDER_RAW_QUEUE_H
#define PERCH_RECORDER_RAW_QUEUE_H

#include "sampler/raw_event.h"

struct raw_queue;

/* While `limit` bytes are waiting, samples are dropped and counted as lost; nothing else ever is.
 */
struct raw_queue *raw_queue_new(size_t limit);
/* Accepts NULL. */
void raw_queue_free(struct raw_queue *queue);

/* The draining side. The sink never blocks. */
struct raw_sink *raw_queue_sink(struct raw_queue *queue);
/* Whether the sink has taken anything since the last publish. */
bool raw_queue_has_news(const struct raw_queue *queue);
/* The memory of those events. */
size_t raw_queue_fresh_bytes(const struct raw_queue *queue);
/* Hands over what the sink took. Nothing earlier than `watermark` is expected from now on. */
void raw_queue_publish(struct raw_queue *queue, uint64_t watermark);

/* The unwinding side: waits for a publish, then gives `sink` the events up to its watermark, in
 * order, and returns that watermark. */
uint64_t raw_queue_deliver(struct raw_queue *queue, struct raw_sink *sink);

#endif
