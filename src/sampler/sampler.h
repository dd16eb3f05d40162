/* A source of raw events. All calls come from one thread, which is also the only one that may emit.
 */
#ifndef PERCH_SAMPLER_SAMPLER_H
#define PERCH_SAMPLER_SAMPLER_H

#include "event/event_list.h"
#include "event/target.h"
#include "os/child.h"
#include "sampler/raw_event.h"

/* A prime, so that it keeps no step with a program's own timers. */
enum { DEFAULT_FREQUENCY = 997 };

struct sampling_request {
    const char *sampler; /* a kind's name, or NULL for the best that works */
    const struct target *target;
    const char *const *command; /* or NULL; unless it is the target, it only tells how long */
    event_list *events;         /* those of -e; empty for CPU time */
    uint64_t frequency, period; /* 0 where the user did not say */
    uint64_t usual_frequency;   /* if neither is given */
    uint64_t ring_size;         /* in bytes; 0 to let the sampler choose */
    bool wall;
    bool no_runtime_hints;
    bool paused; /* until `enable` */
};

struct sampler {
    const struct sampler_kind *kind;
    /* Final once attached. With `wall`, the first is the one that waits belong to. */
    VEC(struct profile_event) events;
    int fd;            /* readable when there is much to drain; or -1 */
    uint64_t interval; /* drain about this often; 0 if it does not matter */
    /* If the stacks of waits are polled, how often; else 0. */
    uint64_t wait_interval;
};

struct sampler_kind {
    const char *name;
    /* Checks that it can serve the request, which outlives it, and adds to the command's
     * environment. Notes that it emits count only if attach succeeds too. */
    struct sampler *(*open)(const struct sampling_request *request, struct raw_sink *sink,
                            string_vec *environment, struct error *error);
    /* Starts on the target. `command_pid` has been forked and waits to exec; 0 if there is none. */
    bool (*attach)(struct sampler *sampler, int command_pid, struct error *error);
    /* Emits what has come in. Returns a time before which nothing more will. */
    uint64_t (*drain)(struct sampler *sampler);
    void (*enable)(struct sampler *sampler, bool on);
    /* Lets go of the target, and emits the last events and the totals. */
    void (*stop)(struct sampler *sampler);
    /* Also for one that was not stopped. */
    void (*free)(struct sampler *sampler);
    /* Only for a kind that adds to the next one: whether it is meant for this user and request. If
     * not, `auto` passes it over without a word. */
    bool (*suits)(const struct sampling_request *request, struct error *error);
};

/* Attaches the sampler that the request names, or the best that works. With a command, `*child` is
 * prepared for the caller to start. `environment` holds NAME=VALUE entries for it. */
struct sampler *sampler_choose(const struct sampling_request *request, struct raw_sink *sink,
                               const struct interrupts *interrupts, const string_vec *environment,
                               struct child **child, struct error *error);

#endif
