#include "sampler/windows/mailbox.h"

#include "base/units.h"

#define MUCH (4 * MIB)

static void take(struct raw_sink *sink, const struct raw_event *event) {
    struct mailbox *mailbox = CONTAINER_OF(sink, struct mailbox, sink);
    AcquireSRWLockExclusive(&mailbox->lock);
    raw_batch_add(&mailbox->batch, event);
    if (mailbox->batch.size > MUCH)
        SetEvent(mailbox->filling);
    ReleaseSRWLockExclusive(&mailbox->lock);
}

bool mailbox_open(struct mailbox *mailbox, struct error *error) {
    *mailbox = (struct mailbox){{take}, .filling = CreateEventW(NULL, true, false, NULL)};
    return mailbox->filling || error_windows(error, GetLastError(), "cannot make an event");
}

void mailbox_publish(struct mailbox *mailbox, uint64_t watermark) {
    AcquireSRWLockExclusive(&mailbox->lock);
    mailbox->watermark = watermark;
    ReleaseSRWLockExclusive(&mailbox->lock);
}

uint64_t mailbox_drain(struct mailbox *mailbox, struct raw_sink *sink) {
    AcquireSRWLockExclusive(&mailbox->lock);
    struct raw_batch batch = mailbox->batch;
    uint64_t watermark = mailbox->watermark;
    if (batch.size > MUCH)
        ResetEvent(mailbox->filling);
    mailbox->batch = (struct raw_batch){0};
    ReleaseSRWLockExclusive(&mailbox->lock);
    raw_batch_emit(&batch, sink);
    return watermark;
}

void mailbox_close(struct mailbox *mailbox) {
    raw_batch_free(&mailbox->batch);
    handle_close(mailbox->filling);
}
