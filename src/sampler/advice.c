#include "sampler/advice.h"

#include "base/text.h"
#include "base/units.h"
#include "event/event.h"

#define NOTABLE_TIME (100 * MILLISECOND)

enum { NOTABLE_PERCENT = 15 };

struct adviser {
    struct sampler outer, *inner;
    struct sampler_kind kind;
    struct raw_sink sink, *out;
    const struct sampling_request *request;
    uint64_t seen, total, lost;
    bool advised; /* the sampler has named a better one itself */
};

static struct adviser *adviser_of(struct sampler *sampler) {
    return CONTAINER_OF(sampler, struct adviser, outer);
}

static void take(struct raw_sink *sink, const struct raw_event *event) {
    struct adviser *adviser = CONTAINER_OF(sink, struct adviser, sink);
    if (event->kind == RAW_SAMPLE && !event->sample.event && event->sample.state == STATE_RUNNING)
        adviser->seen += event->sample.weight;
    if (event->kind == RAW_TALLY && !event->tally.event) {
        adviser->total += event->tally.kind == TALLY_TOTAL ? event->tally.amount : 0;
        adviser->lost += event->tally.kind != TALLY_TOTAL;
    }
    adviser->advised |= event->kind == RAW_NOTE && strstr(event->text, "--sampler");
    raw_emit(adviser->out, event);
}

static void forget(struct raw_sink *sink) {
    struct adviser *adviser = CONTAINER_OF(sink, struct adviser, sink);
    adviser->advised = false;
    adviser->out->forget(adviser->out);
}

struct adviser *adviser_new(const struct sampling_request *request, struct raw_sink *sink) {
    struct adviser *adviser = xcalloc(1, sizeof *adviser);
    *adviser = (struct adviser){.sink = {take, forget}, .out = sink, .request = request};
    return adviser;
}

struct raw_sink *adviser_sink(struct adviser *adviser) {
    return &adviser->sink;
}

void adviser_free(struct adviser *adviser) {
    free(adviser);
}

static const char *remedy(const struct adviser *adviser) {
    const struct sampling_request *request = adviser->request;
    enum target_kind target = request->target->kind;
    if (request->events->count && request->events->items[0].modes_given)
        return NULL;
    if (adviser->inner->events.items[0].flags & EVENT_USER_ONLY)
        return target == TARGET_COMMAND ? "--sampler signal sees time in the kernel, without root"
               : target == TARGET_TASKS ? "--sampler ptrace sees time in the kernel, without root"
                                        : NULL;
    if (text_equal(adviser->kind.name, "perf") && target != TARGET_CPUS)
        return "--sampler bpf sees processes shorter than a period, as root";
    if (text_equal(adviser->kind.name, "ptrace") && target == TARGET_COMMAND)
        return "--sampler signal sees more of short-lived processes, and --sampler perf most";
    if (text_equal(adviser->kind.name, "ptrace") || text_equal(adviser->kind.name, "signal"))
        return "--sampler perf sees more of short-lived threads and processes, where it is allowed";
    return NULL;
}

static void stop(struct sampler *sampler) {
    struct adviser *adviser = adviser_of(sampler);
    adviser->inner->kind->stop(adviser->inner);
    uint64_t unseen = adviser->total - MIN_OF(adviser->seen, adviser->total);
    if (sampler->events.items[0].unit != UNIT_NANOSECONDS || adviser->advised || adviser->lost ||
        unseen < NOTABLE_TIME || unseen < adviser->total / 100 * NOTABLE_PERCENT ||
        !remedy(adviser))
        return;
    raw_emit_notef(adviser->out, NOTE_OF_UNSEEN "%s", remedy(adviser));
}

/* What callers read of a sampler may change as it runs. */
static void mirror(struct adviser *adviser) {
    adviser->outer = *adviser->inner;
    adviser->outer.kind = &adviser->kind;
}

static uint64_t drain(struct sampler *sampler) {
    struct adviser *adviser = adviser_of(sampler);
    uint64_t watermark = adviser->inner->kind->drain(adviser->inner);
    mirror(adviser);
    return watermark;
}

static void enable(struct sampler *sampler, bool on) {
    struct sampler *inner = adviser_of(sampler)->inner;
    inner->kind->enable(inner, on);
}

static void free_sampler(struct sampler *sampler) {
    struct adviser *adviser = adviser_of(sampler);
    adviser->inner->kind->free(adviser->inner);
    adviser_free(adviser);
}

struct sampler *adviser_wrap(struct adviser *adviser, struct sampler *sampler) {
    adviser->inner = sampler;
    adviser->kind = (struct sampler_kind){sampler->kind->name, .drain = drain, .enable = enable,
                                          .stop = stop, .free = free_sampler};
    mirror(adviser);
    return &adviser->outer;
}
