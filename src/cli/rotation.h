/* When a recording is to go on in a new piece. */
#ifndef PERCH_CLI_ROTATION_H
#define PERCH_CLI_ROTATION_H

#include "cli/options.h"

/* Whichever comes first; zeroed for never. */
struct rotation {
    uint64_t interval;
    uint64_t size;
    bool on_signal;
};

static inline bool rotation_is_on(const struct rotation *rotation) {
    return rotation->interval || rotation->size || rotation->on_signal;
}

/* For a struct rotation: perf's "signal", "30s" or "100M". */
option_setter option_switch_output;
/* For a uint64_t of bytes above zero: a number and B, K, M or G. */
option_setter option_size;

#endif
