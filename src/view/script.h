/* Samples one by one, in the text form of perf script. */
#ifndef PERCH_VIEW_SCRIPT_H
#define PERCH_VIEW_SCRIPT_H

#include "analysis/analysis.h"
#include "view/trace_fields.h"

enum script_field {
    FIELD_COMM = 1 << 0,
    FIELD_PID = 1 << 1,
    FIELD_TID = 1 << 2,
    FIELD_CPU = 1 << 3,
    FIELD_TIME = 1 << 4,
    FIELD_PERIOD = 1 << 5,
    FIELD_EVENT = 1 << 6,
    FIELD_TRACE = 1 << 7,
    FIELD_STATE = 1 << 8,
    FIELD_IP = 1 << 9,
    FIELD_SYM = 1 << 10,
    FIELD_SYMOFF = 1 << 11,
    FIELD_DSO = 1 << 12,
    FIELD_SRCLINE = 1 << 13,
};

/* The event's usual fields, less those removed, with those added. */
struct field_choice {
    unsigned added, removed;
};

enum script_clock { CLOCK_AS_RECORDED, CLOCK_SINCE_FIRST, CLOCK_SINCE_PREVIOUS };

struct script_request {
    struct field_choice tracepoint_fields, other_fields;
    enum script_clock clock;
    uint64_t max_stack; /* frames from the leaf; 0 for all */
    bool leaf_only, nanoseconds, full_source_paths;
};

/* `fields` may be NULL. */
void print_script(FILE *out, const struct analysis *analysis, struct trace_fields *fields,
                  const struct script_request *request);
/* Comment lines that describe the recording. */
void print_script_header(FILE *out, const struct profile *profile);
/* Every chunk, dictionary entry and sample, by id and with no filter. */
void print_dump(FILE *out, struct profile *profile);

#endif
