/* What the files of the perf sampler share. */
#ifndef PERCH_SAMPLER_PERF_STATE_H
#define PERCH_SAMPLER_PERF_STATE_H

#include "base/buffer.h"
#include "base/map.h"
#include "base/units.h"
#include "event/closer.h"
#include "event/event.h"
#include "sampler/perf/ring.h"
#include "sampler/sampler.h"

/* A record is stamped a little before it appears in its ring. */
#define WRITE_DELAY (2 * MILLISECOND)

enum channel_role {
    CHANNEL_SAMPLES,     /* one of the user's events */
    CHANNEL_CPU_CLOCK,   /* stands in for the first of them, on whole CPUs; BPF filters it */
    CHANNEL_WAIT_STACKS, /* a stack at each context switch */
    CHANNEL_SWITCHES,    /* when threads leave and regain the CPU */
    CHANNEL_TASKS,       /* mappings, forks, execs and names; never paused */
};

/* As the kernel gives it. */
struct channel_reading {
    uint64_t count, lost;
};

/* One kind of perf event, which is opened for each CPU and each attached thread. The user's events
 * come first, in their order. */
struct channel {
    enum channel_role role;
    const struct event *event;
    struct perf_event_attr attr;
    bool resting; /* off, even while sampling is on */
    uint64_t rested_from, rested_until;
    uint64_t lost_told, kept_weight;
    uint64_t duplicate_weight;      /* of samples that were dropped as second copies */
    struct channel_reading retired; /* what counters that are closed had come to */
};

static inline bool channel_takes_stacks(const struct channel *channel) {
    return channel->role != CHANNEL_SWITCHES && channel->role != CHANNEL_TASKS;
}

struct counter {
    int fd;
    uint32_t channel;
    uint64_t id;
    int late_tid; /* the thread, if this is a probe that it got after it began; else 0 */
};

/* Overload fills the ring of samples, and leaves alone the one that tells what they mean. */
struct cpu_rings {
    int cpu;
    bool sampled; /* false if -C leaves it out; its mappings are needed all the same */
    struct ring samples, tasks;
};

struct birth {
    uint32_t tid, parent_tid;
    uint64_t time;
};

/* When a tid changed hands; UINT64_MAX if it has no owner now. */
struct vacancy {
    uint32_t tid;
    uint64_t time;
};

/* A stream is one channel of one thread on one CPU. */
struct duplicates {
    bool possible;
    struct map ids;                /* from a stream to the one id that counts */
    struct map times;              /* from a stream to its last sample that counted */
    VEC(struct vacancy) vacancies; /* whose last owners may still have samples in the rings */
};

struct perf_sampler;

/* How the BPF sampler, which is built on this one, hears of what is attached. */
struct perf_hooks {
    /* For an event that takes stacks, before it is on. False with errno set. */
    bool (*opened)(struct perf_sampler *self, int fd);
    /* For a thread that is there already, before its events are opened. */
    void (*found)(struct perf_sampler *self, int tid);
    /* Emits the samples, which do not come through the perf rings. */
    void (*drain)(struct perf_sampler *self);
};

struct perf_sampler {
    struct sampler sampler;
    const struct perf_hooks *hooks; /* or NULL */
    const struct sampling_request *request;
    struct raw_sink *sink;
    event_list *events, own_events;
    VEC(struct channel) channels;
    VEC(struct cpu_rings) rings;
    VEC(struct counter) counters;
    struct map channel_by_id; /* + 1 */
    uint64_t *spare_record;
    bool enabled;
    uint64_t switched_at, next_switch; /* 0 once the last switch needs no more repeating */
    bool kernel_allowed, counts_loss, has_build_ids, inherits_threads, has_probes;
    bool loss_pending;
    bool overflowed; /* a ring may have, since the counts were last read */
    uint64_t loss_read_at, last_record_time;

    bool attaching;
    VEC(struct birth) births; /* while attaching */
    struct duplicates duplicates;

    int command_pid;
    task_list new_tasks; /* that still need the probes */
    bool probes_were_late;
    u32_vec ended_tids;  /* whose probes are still open */
    u64_vec retired_ids; /* of probes whose last samples may still be in the rings */
    struct closer *closer;

    struct map switches; /* from tid to its last switch, while waits are polled */
    uint64_t looked_at;
    struct buffer stack_bytes;
    bool told_stacks_denied;
};

/* perf_sampler.c */
void perf_sampler_init(struct perf_sampler *self, const struct sampler_kind *kind,
                       const struct sampling_request *request, struct raw_sink *sink);
/* Frees all but `self`. */
void perf_sampler_release(struct perf_sampler *self);
/* Emits a sample of the event with this id, unless it is a second copy; says whether it did. */
bool emit_sample(struct perf_sampler *self, struct channel *channel, uint64_t id,
                 struct raw_event *event);
/* NULL if the event is none of the sampler's. */
struct channel *channel_with_id(const struct perf_sampler *self, uint64_t id);
void channel_rest(struct perf_sampler *self, struct channel *channel, bool resting);
void drain_task_rings(struct perf_sampler *self);

/* channels.c: decides what to open. */
bool channels_plan(struct perf_sampler *self, struct error *error);
bool channels_sample_every_event(const struct perf_sampler *self);

/* rings.c */
/* What one CPU's ring of samples needs at this rate. */
uint64_t rings_wanted_size(const struct perf_sampler *self);
bool rings_open(struct perf_sampler *self, struct error *error);
void rings_close(struct perf_sampler *self);

/* attach.c */
bool counters_attach(struct perf_sampler *self, struct error *error);
/* Sends its records to the CPU's rings, and takes the descriptor. False with errno set. */
bool counter_connect(struct perf_sampler *self, int fd, uint32_t channel,
                     const struct cpu_rings *rings);
/* Closes the probes of `ended_tids`, and sets them on `new_tasks`. */
void counters_update_probes(struct perf_sampler *self);
/* Adds what it has counted to `sum`. */
void counter_add_reading(const struct counter *counter, struct channel_reading *sum);

/* duplicates.c: a thread that starts during attach may both inherit events and get its own. */
/* Whether the sample is a second copy. If not, its id is the one that counts from now on. */
bool duplicates_drop(struct perf_sampler *self, const struct raw_event *sample,
                     const struct channel *channel, uint64_t id);
bool duplicates_has_other(const struct perf_sampler *self, const struct raw_event *sample,
                          const struct channel *channel, uint64_t id);
/* For a fork, an exec or an exit: the tid's next owner may have other events. */
void duplicates_vacate(struct perf_sampler *self, const struct raw_event *event);
/* Call it once the rings are drained. */
void duplicates_forget_vacated(struct perf_sampler *self);
void duplicates_free(struct duplicates *duplicates);

/* wait_polling.c: stacks of waits, where the kernel may not be asked for them. */
void waits_note_switch(struct perf_sampler *self, const struct raw_event *event);
void waits_poll(struct perf_sampler *self, uint64_t now);
/* For the threads that were asleep when sampling began. */
void waits_read_all(struct perf_sampler *self);

#endif
