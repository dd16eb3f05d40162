/* The processes and threads of a target, as they come and go. */
#ifndef PERCH_SAMPLER_WINDOWS_FAMILY_H
#define PERCH_SAMPLER_WINDOWS_FAMILY_H

#include "base/map.h"
#include "event/target.h"
#include "sampler/windows/images.h"
#include "sampler/windows/thread.h"

/* Its handle keeps its id from being used again. */
struct member {
    struct images images; /* with the handle and the pid */
    char *name;
    bool whole; /* all of its threads are wanted */
    VEC(struct held_thread) threads;
    HANDLE newest_thread;
    uint64_t recount_due;
};

struct family {
    const struct target *target;
    struct looker *looker;

    VEC(struct member) members;
    HANDLE job;         /* of a command, which lists its descendants */
    struct map refused; /* pids that could not be opened */
    uint64_t search_due, search_pause;
    uint64_t cpu_of_ended;
    uint64_t watermark; /* no event will be older */
};

/* For a family whose first two fields are set. */
bool family_attach(struct family *family, int command_pid, struct error *error);
/* Takes in new processes and threads, tells of new names, and lets go of what has ended. */
void family_update(struct family *family);
/* Sees to it that the code of the samples so far is told, and moves the watermark on. */
void family_settle(struct family *family, bool last);
/* CPU time since any instant. The system counts it for a job, and else the accounts do. */
uint64_t family_job_time(const struct family *family);
uint64_t family_thread_time(const struct family *family);
void family_free(struct family *family);

#endif
