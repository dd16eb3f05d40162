/* Turns the kernel logger's records, which are of the whole system, into the raw events of a
 * target. It calls nothing of Windows, so that it can be tested anywhere. */
#ifndef PERCH_SAMPLER_ETW_DECODER_H
#define PERCH_SAMPLER_ETW_DECODER_H

#include "sampler/etw/events.h"
#include "sampler/etw/paths.h"
#include "sampler/raw_event.h"

struct etw_options {
    struct raw_sink *sink;
    const etw_alias_vec *aliases;
    uint64_t period;     /* until a record tells another */
    bool takes_all;      /* else only what etw_decoder_follow names */
    bool inherits;       /* and the processes that those start */
    const int_vec *cpus; /* NULL for all */
    /* As pe_map_describe, for an image whose record has no time stamp; may be NULL. */
    bool (*describe_image)(int pid, uint64_t base, struct raw_map *map);
};

struct etw_decoder;

/* What the options point to must outlive it. It takes no samples until it is switched on. */
struct etw_decoder *etw_decoder_new(const struct etw_options *options);
/* Accepts NULL. */
void etw_decoder_free(struct etw_decoder *decoder);
/* Adds one thread to the target, or (`tid` 0) a whole process. Call before the first record. */
void etw_decoder_follow(struct etw_decoder *decoder, uint32_t pid, uint32_t tid);
/* Takes effect when the records reach `time`, which must not go back. */
void etw_decoder_switch(struct etw_decoder *decoder, bool on, uint64_t time);

/* Records must come in order of `time`, which is their ticks on the monotonic clock. */
void etw_decoder_take(struct etw_decoder *decoder, const struct etw_record *record, uint64_t time);
/* Call when all records before `time` have been taken; with UINT64_MAX at the end. Returns a time
 * before which nothing more will be emitted. */
uint64_t etw_decoder_settle(struct etw_decoder *decoder, uint64_t time);

#endif
