#include "sampler/windows/mailbox.h"

#include "base/units.h"

#define LIMIT (64 * MIB)
#define MUCH (4 * MIB)

/* Only samples are ever dropped. */
static void take(struct raw_sink *sink, const struct raw_event *event) {
    struct mailbox *mailbox = CONTAINER_OF(sink, struct mailbox, sink);
    size_t size = raw_event_size(event);
    struct raw_event *copy = xmalloc(size);
    raw_event_copy(copy, event);
    AcquireSRWLockExclusive(&mailbox->lock);
    if (event->kind == RAW_SAMPLE && mailbox->size > LIMIT) {
        mailbox->lost++;
        free(copy);
    } else {
        vec_push(&mailbox->events, copy);
        mailbox->size += size;
    }
    if (mailbox->size > MUCH)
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
    raw_event_vec events = mailbox->events;
    uint64_t watermark = mailbox->watermark, lost = mailbox->lost;
    if (mailbox->size > MUCH)
        ResetEvent(mailbox->filling);
    mailbox->events = (raw_event_vec){0};
    mailbox->size = mailbox->lost = 0;
    ReleaseSRWLockExclusive(&mailbox->lock);
    vec_each (event, &events) {
        raw_emit(sink, *event);
        free(*event);
    }
    vec_free(&events);
    raw_emit_tally(sink, 0, TALLY_LOST, lost);
    return watermark;
}

void mailbox_close(struct mailbox *mailbox) {
    vec_each (event, &mailbox->events)
        free(*event);
    vec_free(&mailbox->events);
    handle_close(mailbox->filling);
}
