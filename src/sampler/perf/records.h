/* The kernel's perf records as raw events. perf.data files hold the same records. */
#ifndef PERCH_SAMPLER_PERF_RECORDS_H
#define PERCH_SAMPLER_PERF_RECORDS_H

#include "base/cursor.h"
#include "sampler/raw_event.h"

#include <linux/perf_event.h>

#define READ_FORMAT_LOST (UINT64_C(1) << 4) /* newer than some systems' headers */

struct perf_record {
    uint32_t type;
    uint16_t misc;
    struct cursor body; /* what follows the header; must be aligned to 8 bytes */
};

/* Takes the next record, header and all; false if there is none or it is cut. */
bool perf_record_next(struct cursor *records, struct perf_record *record);

/* The id of the event that wrote the record, if `attr` asks for one; else 0. */
uint64_t perf_record_id(const struct perf_event_attr *attr, const struct perf_record *record);

/* False if the record is of no interest or is malformed. The event points into the record. `attr`
 * is its event's, and `machine` the kernel's architecture. A sample's or a tally's `event` is left
 * 0. Loss and throttling come as RAW_TALLY. */
bool perf_record_decode(const struct perf_event_attr *attr, enum arch machine,
                        const struct perf_record *record, struct raw_event *event);

#endif
