/* Takes events from a sampler's own thread, for the thread that may emit them. */
#ifndef PERCH_SAMPLER_WINDOWS_MAILBOX_H
#define PERCH_SAMPLER_WINDOWS_MAILBOX_H

#include "os/windows/win32.h"
#include "sampler/raw_event.h"

struct mailbox {
    struct raw_sink sink;
    SRWLOCK lock;
    struct raw_batch batch;
    uint64_t watermark;
    HANDLE filling; /* signalled while much is waiting */
};

bool mailbox_open(struct mailbox *mailbox, struct error *error);
/* Says that no event will be older than this. */
void mailbox_publish(struct mailbox *mailbox, uint64_t watermark);
/* Emits what is there, and gives the watermark. */
uint64_t mailbox_drain(struct mailbox *mailbox, struct raw_sink *sink);
/* Accepts a zeroed one. */
void mailbox_close(struct mailbox *mailbox);

#endif
