/* On Windows no sampler stands in for another: each is there for the asking. */
#include "base/text.h"
#include "sampler/etw/windows/etw_sampler.h"
#include "sampler/windows/suspend_sampler.h"

/* The first is the default. */
static const struct sampler_kind *const kinds[] = {&suspend_sampler_kind, &etw_sampler_kind};

static const struct sampler_kind *kind_named(const char *name, struct error *error) {
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (!name || text_equal(name, kinds[i]->name))
            return kinds[i];
    error_fill(error, 0, false, "Windows has no %s sampler: there are suspend and etw", name);
    return NULL;
}

struct sampler *sampler_choose(const struct sampling_request *request, struct raw_sink *sink,
                               const struct interrupts *interrupts, const string_vec *environment,
                               struct child **child, struct error *error) {
    const struct sampler_kind *kind = kind_named(request->sampler, error);
    string_vec settings = {0};
    vec_each (entry, environment)
        vec_push(&settings, xstrdup(*entry));
    struct sampler *sampler = kind ? kind->open(request, sink, &settings, error) : NULL;
    *child = sampler && request->command
                 ? child_prepare(interrupts, request->command, &settings, error)
                 : NULL;
    string_vec_free(&settings);
    if (!sampler || kind->attach(sampler, *child ? child_pid(*child) : 0, error))
        return sampler;
    kind->free(sampler);
    child_free(*child);
    *child = NULL;
    return NULL;
}
