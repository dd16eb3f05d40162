/* Reads where a blocked thread stands, without waking it. Needs the right to trace it. */
#ifndef PERCH_SAMPLER_BLOCKED_THREAD_H
#define PERCH_SAMPLER_BLOCKED_THREAD_H

#include "base/buffer.h"
#include "sampler/raw_event.h"

enum blocked_outcome { BLOCKED_READ, BLOCKED_NOT_NOW, BLOCKED_DENIED };

/* Fills in a RAW_WAIT_STACK event, whose stack is in `bytes`. Only sp and pc are known. */
enum blocked_outcome blocked_thread_read(int pid, int tid, struct buffer *bytes,
                                         struct raw_event *event);

#endif
