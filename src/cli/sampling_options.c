#include "cli/sampling_options.h"

#include "base/text.h"
#include "base/units.h"
#include "os/file.h"

#include <ctype.h>

static bool set_frequency(void *field, const char *value, struct error *error) {
    if (!text_equal(value, "max"))
        return option_count(field, value, error);
    *(uint64_t *)field = (uint64_t)file_read_number("/proc/sys/kernel/perf_event_max_sample_rate",
                                                    DEFAULT_FREQUENCY);
    return true;
}

const char *const sampler_names[] = {"auto",   "bpf",     "perf", "signal",
                                     "ptrace", "suspend", "etw",  NULL};

static bool set_sampler(void *field, const char *value, struct error *error) {
    int index = 0;
    if (!option_choose(value, sampler_names, &index, error))
        return false;
    *(const char **)field = index ? sampler_names[index] : NULL;
    return true;
}

static bool set_ring_size(void *field, const char *value, struct error *error) {
    static const char units[] = "BKMG";
    char *unit;
    uint64_t number = strtoull(value, &unit, 10);
    const char *known = *unit && !unit[1] ? strchr(units, toupper((unsigned char)*unit)) : NULL;
    if (!number || number > UINT32_MAX || (*unit && !known))
        return error_usage(error, "'%s' is not a number of pages, or a size such as 16M", value);
    *(uint64_t *)field = known ? number << 10 * (known - units) : number * 4 * KIB;
    return true;
}

#define FIELD(name) offsetof(struct sampling_settings, name)

const struct option sampling_options[] = {
    {'F', "freq", "HZ", set_frequency, FIELD(request.frequency),
     "samples a second on each busy CPU, or 'max'"},
    {'c', "count", "PERIOD", option_count, FIELD(request.period),
     "one sample for this many events (for a clock, nanoseconds)"},
    {0, "wall|off-cpu", NULL, option_flag, FIELD(request.wall),
     "real time: count the time that threads wait, too"},
    {0, "sampler", "NAME", set_sampler, FIELD(request.sampler),
     "auto (the default), bpf, perf, signal or ptrace; on Windows, suspend or etw",
     .choices = sampler_names},
    {0, "all-user", NULL, option_flag, FIELD(only_user), "sample user code only"},
    {0, "all-kernel", NULL, option_flag, FIELD(only_kernel), "sample the kernel only"},
    {'m', "mmap-pages", "SIZE", set_ring_size, FIELD(request.ring_size),
     "each CPU's ring, in pages or as 16M; by default it suits the rate"},
    {0, "no-runtime-hints", NULL, option_flag, FIELD(request.no_runtime_hints),
     "do not set the variables that make Node and Python name their functions"},
    {0, "call-graph", "MODE", option_ignored},
    {0},
};

static bool narrow_modes(struct sampling_settings *settings, struct error *error) {
    if (!settings->only_user && !settings->only_kernel)
        return true;
    if (settings->only_user && settings->only_kernel)
        return error_usage(error, "--all-user and --all-kernel exclude each other");
    return event_list_keep_one_mode(&settings->events.events, settings->only_user, error);
}

bool sampling_settings_resolve(struct sampling_settings *settings, const text_vec *command,
                               struct error *error) {
    struct sampling_request *request = &settings->request;
    request->target = &settings->target;
    request->command = command->count ? command->items : NULL;
    request->events = &settings->events.events;
    if (!request->usual_frequency)
        request->usual_frequency = DEFAULT_FREQUENCY;
    if (request->frequency && request->period)
        return error_usage(error, "-F and -c exclude each other: give a rate or a period");
    return narrow_modes(settings, error) &&
           target_resolve(&settings->target, &settings->wanted, command->count, error);
}

void sampling_settings_free(struct sampling_settings *settings) {
    event_list_free(&settings->events.events);
    target_request_free(&settings->wanted);
    target_free(&settings->target);
}
