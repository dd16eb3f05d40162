#include "event/event.h"
#include "event/permissions.h"
#include "sampler/bpf/bpf_sampler.h"

bool bpf_sampler_suits(const struct sampling_request *request, struct error *error) {
    /* A program on one of these would run for every task, and for other tools' events too. */
    vec_each (event, request->events)
        if (event->attr.type == PERF_TYPE_TRACEPOINT || event->probe)
            return error_set(error, "tracepoints and probes, such as %s, need --sampler perf",
                             event->name);
    return permissions_allow_bpf(error);
}
