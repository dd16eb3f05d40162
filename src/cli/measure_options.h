/* The options that record, stat and top share: what to measure, and with which events. */
#ifndef PERCH_CLI_MEASURE_OPTIONS_H
#define PERCH_CLI_MEASURE_OPTIONS_H

#include "cli/options.h"
#include "event/event_list.h"
#include "event/target.h"

struct event_choice {
    event_list events;
    size_t last_argument; /* the first event of the last -e, for --filter */
};

/* -e and --filter, for a struct event_choice. */
extern const struct option event_options[];
/* -p, -t, -a, -C, -G and --no-inherit, for a struct target_request. */
extern const struct option target_options[];

#endif
