#include "base/text.h"
#include "sampler/perf/perf_sampler.h"
#include "sampler/sampler.h"

/* Best first. */
static const struct sampler_kind *const kinds[] = {&perf_sampler_kind};

struct attempt {
    const struct sampling_request *request;
    struct raw_sink *sink;
    const struct interrupts *interrupts;
    const string_vec *environment;
};

static bool attach(const struct attempt *attempt, struct sampler *sampler,
                   const string_vec *environment, struct child **child, struct error *error) {
    const char *const *command = attempt->request->command;
    *child = command ? child_prepare(attempt->interrupts, command, environment, error) : NULL;
    if ((*child || !command) &&
        sampler->kind->attach(sampler, *child ? child_pid(*child) : 0, error))
        return true;
    child_free(*child);
    *child = NULL;
    return false;
}

static struct sampler *try_kind(const struct attempt *attempt, const struct sampler_kind *kind,
                                struct child **child, struct error *error) {
    string_vec environment = {0};
    vec_each (entry, attempt->environment)
        vec_push(&environment, xstrdup(*entry));
    struct sampler *sampler = kind->open(attempt->request, attempt->sink, &environment, error);
    if (sampler && !attach(attempt, sampler, &environment, child, error)) {
        kind->free(sampler);
        sampler = NULL;
    }
    if (!sampler)
        attempt->sink->forget(attempt->sink);
    string_vec_free(&environment);
    return sampler;
}

struct sampler *sampler_choose(const struct sampling_request *request, struct raw_sink *sink,
                               const struct interrupts *interrupts, const string_vec *environment,
                               struct child **child, struct error *error) {
    struct attempt attempt = {request, sink, interrupts, environment};
    error_fill(error, 0, false, "this perch has no %s sampler",
               request->sampler ? request->sampler : "");
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (request->sampler && !text_equal(request->sampler, kinds[i]->name))
            continue;
        struct sampler *sampler = try_kind(&attempt, kinds[i], child, error);
        if (sampler)
            return sampler;
    }
    return NULL;
}
