/* The records of a perf.data file in the order written, with compressed ones unpacked. */
#ifndef PERCH_IMPORT_PERF_STREAM_H
#define PERCH_IMPORT_PERF_STREAM_H

#include "base/allowance.h"
#include "sampler/perf/records.h"

#include <stdio.h>

/* perf's own records, and the kernel's that are newer than some systems' headers. */
enum {
    RECORD_LOST_SAMPLES = 13,
    RECORD_KERNEL_SYMBOL = 17,
    RECORD_ATTR = 64, /* the first of perf's own */
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_FINISHED_ROUND = 68,
    RECORD_AUXTRACE = 71,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED_2 = 83,
};

struct perf_section {
    uint64_t offset, size;
};

#define TO_END_OF_FILE UINT64_MAX

enum stream_end { STREAM_WHOLE, STREAM_CUT, STREAM_DAMAGED };

struct perf_stream;

/* The stream ends when `allowance` is spent, on which it draws for what it unpacks. */
struct perf_stream *perf_stream_open(FILE *file, struct perf_section data,
                                     struct allowance *allowance);
/* The record lasts until the next call. The body of RECORD_TRACING_DATA is the data itself. */
bool perf_stream_next(struct perf_stream *stream, struct perf_record *record);
/* Frees the stream, and tells why perf_stream_next gave no more, if it came to that. */
enum stream_end perf_stream_close(struct perf_stream *stream);

#endif
