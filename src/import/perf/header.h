/* What a perf.data file says about itself. The file form has it in sections around the data; the
 * pipe form, in records among them. */
#ifndef PERCH_IMPORT_PERF_HEADER_H
#define PERCH_IMPORT_PERF_HEADER_H

#include "base/error.h"
#include "base/intern.h"
#include "import/perf/stream.h"

#define PERF_MAGIC "PERFILE2"
#define PERF_KERNEL_NAME "[kernel.kallsyms]"

struct perf_file_event {
    struct perf_event_attr attr;
    const char *name; /* or NULL */
};

struct perf_build_id {
    uint8_t bytes[RAW_BUILD_ID_LIMIT], size;
};

struct perf_tracepoint {
    uint64_t id;
    const char *name, *format;
};

struct perf_header {
    struct perf_section data;
    bool is_pipe;
    bool is_cut; /* perf did not finish it, or its end is missing */
    bool has_hardware_trace;
    VEC(struct perf_file_event) events;
    struct map event_by_id; /* the index + 1 */
    VEC(struct perf_tracepoint) tracepoints;
    struct intern_table build_id_paths;
    VEC(struct perf_build_id) build_ids; /* for each of those paths */

    /* "" or 0 where the file does not say. */
    const char *host, *release, *machine, *command;
    uint32_t cpus;
    uint64_t wall_offset; /* from the records' times to the time since 1970 */

    struct arena arena;
};

/* Reads what lies outside the data. The header must be freed, also on failure. */
bool perf_header_read(struct perf_header *header, FILE *file, struct error *error);
/* Learns from one of perf's own records. */
void perf_header_take(struct perf_header *header, const struct perf_record *record);
void perf_header_free(struct perf_header *header);

/* The event that wrote a record of the kernel's; the first if it does not say. */
size_t perf_header_event_of(const struct perf_header *header, const struct perf_record *record);
/* NULL if the file gives none. */
const struct perf_build_id *perf_header_build_id(const struct perf_header *header,
                                                 const char *path);
enum arch perf_header_arch(const struct perf_header *header);

/* For header.c. A feature that is malformed is left out. */
void perf_feature_read(struct perf_header *header, uint64_t feature, struct cursor body);
bool perf_feature_is_wanted(uint64_t feature);
void perf_build_id_read(struct perf_header *header, const struct perf_record *record);
void perf_tracing_data_read(struct perf_header *header, struct cursor data);

#endif
