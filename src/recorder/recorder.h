/* Raw events in, recording out. For one thread at a time. */
#ifndef PERCH_RECORDER_RECORDER_H
#define PERCH_RECORDER_RECORDER_H

#include "base/error.h"
#include "profile/profile.h"
#include "sampler/raw_event.h"

typedef void note_handler(void *context, const char *text);

/* What it points to must outlive the recorder. */
struct recorder_options {
    const struct profile_event *events;
    size_t event_count;
    const struct profile_property *properties;
    size_t property_count;
    bool live;              /* the events are of this machine and of now, so /proc may be asked */
    const char *kallsyms;   /* for the kernel's names, or NULL */
    bool lines;             /* find source lines and inlined functions too */
    bool rotates;           /* recorder_rotate will be called */
    bool cgroups;           /* note each process's cgroup */
    uint64_t wait_interval; /* the sampler's */
    const struct runtime_hints *hints; /* those that the command was given; or NULL */
    note_handler *on_note;             /* may be NULL */
    void *note_context;
};

struct recorder;

/* Begins a recording in `file`, which stays the caller's. Times are as for writer_new. */
struct recorder *recorder_new(const struct recorder_options *options, FILE *file, uint64_t start,
                              uint64_t start_wall);
/* Accepts NULL. */
void recorder_free(struct recorder *recorder);

/* Takes events in order of time. */
struct raw_sink *recorder_sink(struct recorder *recorder);
/* Whether a runtime wants its samples soon after they are taken. Any thread may ask. */
bool recorder_reads_live_runtime(const struct recorder *recorder);
/* Says that all events up to `time` have been given. Writes if it is time to. */
bool recorder_advance(struct recorder *recorder, uint64_t time, struct error *error);
/* The same, and writes in any case. */
bool recorder_flush(struct recorder *recorder, uint64_t time, struct error *error);
/* Completes the recording, and goes on in `next` with one that stands alone too. */
bool recorder_rotate(struct recorder *recorder, uint64_t time, FILE *next, struct error *error);
/* Waits for the last names, and completes the recording. */
bool recorder_finish(struct recorder *recorder, uint64_t time, struct error *error);
/* The same for events that were cut short: readers will say that the recording is. */
bool recorder_break_off(struct recorder *recorder, uint64_t time, struct error *error);
/* Does without the source lines that are still to be found. For any thread. */
void recorder_hurry(struct recorder *recorder);

#endif
