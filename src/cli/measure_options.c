#include "cli/measure_options.h"

static bool add_events(void *field, const char *value, struct error *error) {
    struct event_choice *choice = field;
    choice->last_argument = choice->events.count;
    return event_list_parse(&choice->events, value, error);
}

static bool add_filter(void *field, const char *value, struct error *error) {
    struct event_choice *choice = field;
    return event_list_filter(&choice->events, choice->last_argument, value, error);
}

const struct option event_options[] = {
    {'e', "event|pfm-events", "EVENT[,...]", add_events, 0, "the events; see 'perch list'"},
    {0, "filter", "EXPRESSION", add_filter, 0,
     "keep only matching hits of the tracepoints in the last -e"},
    {0},
};

#define TARGET(field) offsetof(struct target_request, field)

const struct option target_options[] = {
    {'p', "pid", "PID[,...]", option_list, TARGET(processes),
     "running processes, by pid or name, with their descendants"},
    {'t', "tid", "TID[,...]", option_list, TARGET(threads), "running threads"},
    {'a', "all-cpus", NULL, option_flag, TARGET(all_cpus), "the whole machine"},
    {'C', "cpu", "CPUS", option_text, TARGET(cpus), "only these CPUs, such as 0-3,8"},
    {'G', "cgroup", "CGROUP", option_text, TARGET(cgroup),
     "a cgroup and those below it, by name or path"},
    {'i', "no-inherit", NULL, option_flag, TARGET(no_inherit), "leave out descendants"},
    {0},
};
