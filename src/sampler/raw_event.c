#include "sampler/raw_event.h"

#include "base/units.h"

#define BATCH_LIMIT (64 * MIB)

/* Counts the room for what an event points to and, given a place, copies it there. */
struct packer {
    uint8_t *place;
    size_t size;
};

static const void *pack(struct packer *packer, const void *bytes, size_t size) {
    uint8_t *copy = packer->place ? packer->place + packer->size : NULL;
    if (copy && size)
        memcpy(copy, bytes, size);
    packer->size += (size + 7) & ~(size_t)7;
    return copy;
}

static const void *pack_chain(struct packer *packer, struct address_chain chain) {
    return pack(packer, chain.addresses, chain.count * sizeof *chain.addresses);
}

static void pack_parts(struct packer *packer, const struct raw_event *event,
                       struct raw_event *copy) {
    const struct raw_sample *sample = &event->sample;
    if (event->kind == RAW_SAMPLE || event->kind == RAW_WAIT_STACK) {
        copy->sample.kernel_chain.addresses = pack_chain(packer, sample->kernel_chain);
        copy->sample.user_chain.addresses = pack_chain(packer, sample->user_chain);
        copy->sample.payload = pack(packer, sample->payload, sample->payload_size);
        copy->sample.stack.bytes = pack(packer, sample->stack.bytes, sample->stack.size);
        copy->sample.interrupted_stack.bytes =
            pack(packer, sample->interrupted_stack.bytes, sample->interrupted_stack.size);
    } else if (event->kind == RAW_MAP) {
        copy->map.path = pack(packer, event->map.path, strlen(event->map.path) + 1);
    } else if (event->kind == RAW_EXEC || event->kind == RAW_RENAME || event->kind == RAW_NOTE) {
        copy->text = pack(packer, event->text, strlen(event->text) + 1);
    }
}

size_t raw_event_size(const struct raw_event *event) {
    struct packer packer = {.size = sizeof *event};
    struct raw_event unused;
    pack_parts(&packer, event, &unused);
    return packer.size;
}

void raw_event_copy(struct raw_event *copy, const struct raw_event *event) {
    *copy = *event;
    pack_parts(&(struct packer){(uint8_t *)copy, sizeof *copy}, event, copy);
}

void raw_emit_notef(struct raw_sink *sink, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *note = xvasprintf(format, arguments);
    va_end(arguments);
    raw_emit_note(sink, note);
    free(note);
}

void raw_batch_add(struct raw_batch *batch, const struct raw_event *event) {
    if (event->kind == RAW_SAMPLE && batch->size > BATCH_LIMIT) {
        batch->lost++;
        return;
    }
    size_t size = raw_event_size(event);
    struct raw_event *copy = xmalloc(size);
    raw_event_copy(copy, event);
    vec_push(&batch->events, copy);
    batch->size += size;
}

void raw_batch_emit(struct raw_batch *batch, struct raw_sink *sink) {
    vec_each (event, &batch->events)
        raw_emit(sink, *event);
    raw_emit_tally(sink, 0, TALLY_LOST, batch->lost);
    raw_batch_free(batch);
}

void raw_batch_free(struct raw_batch *batch) {
    vec_each (event, &batch->events)
        free(*event);
    vec_free(&batch->events);
    *batch = (struct raw_batch){0};
}
