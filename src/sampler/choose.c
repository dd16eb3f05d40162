#include "base/text.h"
#include "base/units.h"
#include "sampler/advice.h"
#include "sampler/bpf/bpf_sampler.h"
#include "sampler/perf/perf_sampler.h"
#include "sampler/ptrace/ptrace_sampler.h"
#include "sampler/signal/signal_sampler.h"

#include <inttypes.h>
#include <time.h>

struct choice {
    const struct sampler_kind *kind;
    const char *drawbacks; /* beside its rate; NULL if it has none to speak of */
    bool on_tick;          /* its timers fire at the kernel's tick at most */
};

/* Best first. */
static const struct choice choices[] = {
    {&bpf_sampler_kind},
    {&perf_sampler_kind},
    {&signal_sampler_kind, "no kernel frames", true},
    {&ptrace_sampler_kind, "no kernel frames; its stops can cut long reads and writes short"},
};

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
    bool suits = !kind->suits || kind->suits(attempt->request, error);
    struct sampler *sampler =
        suits ? kind->open(attempt->request, attempt->sink, &environment, error) : NULL;
    if (sampler && !attach(attempt, sampler, &environment, child, error)) {
        kind->free(sampler);
        sampler = NULL;
    }
    if (!sampler)
        attempt->sink->forget(attempt->sink);
    string_vec_free(&environment);
    return sampler;
}

static uint64_t real_rate(const struct choice *choice, const struct sampler *sampler) {
    struct timespec tick = {0};
    if (choice->on_tick)
        clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    uint64_t period = MAX_OF(sampler->events.items[0].period, (uint64_t)tick.tv_nsec);
    return period ? (SECOND + period / 2) / period : 0;
}

static void announce(const struct attempt *attempt, const struct choice *choice,
                     const struct sampler *sampler, struct buffer *failures) {
    if (!choice->drawbacks)
        return;
    raw_emit_notef(attempt->sink, "using the %s sampler (%" PRIu64 " Hz, %s)%s%s",
                   choice->kind->name, real_rate(choice, sampler), choice->drawbacks,
                   failures->count ? ", as better ones fail. " : "", buffer_text(failures));
}

/* Tries a kind that adds to the next one. Where both fail, the next one's reason is enough. */
static struct sampler *try_with_extra(const struct attempt *attempt, const struct choice *extra,
                                      struct child **child, struct error *error) {
    struct error failure = {0};
    bool suits = extra->kind->suits(attempt->request, NULL);
    struct sampler *sampler = suits ? try_kind(attempt, extra->kind, child, &failure) : NULL;
    if (sampler)
        return sampler;
    sampler = try_kind(attempt, extra[1].kind, child, error);
    if (sampler && suits) {
        raw_emit_notef(
            attempt->sink,
            "using the %s sampler (stacks of up to 64 KB), as a better one fails. %s: %s",
            sampler->kind->name, extra->kind->name, failure.message);
    }
    return sampler;
}

static struct sampler *try_choices(const struct attempt *attempt, struct buffer *failures,
                                   struct child **child, struct error *error) {
    const char *wanted = attempt->request->sampler;
    for (const struct choice *choice = choices; choice < choices + COUNT_OF(choices); choice++) {
        if (wanted && !text_equal(wanted, choice->kind->name))
            continue;
        bool is_extra = !wanted && choice->kind->suits;
        struct sampler *sampler = is_extra ? try_with_extra(attempt, choice, child, error)
                                           : try_kind(attempt, choice->kind, child, error);
        choice += is_extra; /* that has tried the next one too */
        if (sampler)
            announce(attempt, choice, sampler, failures);
        if (sampler || error->bad_usage)
            return sampler;
        buffer_printf(failures, "%s%s: %s", failures->count ? ". " : "", choice->kind->name,
                      error->message);
    }
    if (!failures->count)
        error_fill(error, 0, false, "this perch has no %s sampler", wanted);
    else if (wanted)
        error_add_context(error, "cannot use the %s sampler", wanted);
    else
        error_fill(error, 0, false, "no sampler can do this. %s", buffer_text(failures));
    return NULL;
}

struct sampler *sampler_choose(const struct sampling_request *request, struct raw_sink *sink,
                               const struct interrupts *interrupts, const string_vec *environment,
                               struct child **child, struct error *error) {
    struct adviser *adviser = adviser_new(request, sink);
    struct attempt attempt = {request, adviser_sink(adviser), interrupts, environment};
    struct buffer failures = {0};
    struct error failure = {0};
    struct sampler *sampler = try_choices(&attempt, &failures, child, &failure);
    vec_free(&failures);
    if (sampler)
        return adviser_wrap(adviser, sampler);
    if (error)
        *error = failure;
    adviser_free(adviser);
    return NULL;
}
