/* The naming stage: finds source lines and inlined functions on a thread of its own, as debug files
 * can take seconds. Frames have their symbols' names meanwhile. Every call but the last is for the
 * unwinding thread. */
#ifndef PERCH_RECORDER_LINE_NAMER_H
#define PERCH_RECORDER_LINE_NAMER_H

#include "object/binary.h"
#include "unwind/code.h"

struct line_namer;
struct line_source;

/* An answer; or, with no `code`, a warning. */
struct line_answer {
    struct code *code;
    uint64_t offset;
    const struct profile_location *locations;
    size_t count;
    const char *warning;
};

typedef void line_answer_visitor(void *context, const struct line_answer *answer);

struct line_namer *line_namer_new(void);
/* Ends the thread. Accepts NULL. */
void line_namer_free(struct line_namer *namer);
/* Whether a binary without local debug information may yet get some. */
bool line_namer_has_server(const struct line_namer *namer);

/* For a binary that was sampled. Both must outlive the source. */
struct line_source *line_namer_add(struct line_namer *namer, struct code *code,
                                   const struct binary *binary);
/* Only while the namer is idle or freed. Accepts NULL. */
void line_source_free(struct line_source *source);
/* Work begins at the next collect. */
void line_namer_ask(struct line_namer *namer, struct line_source *source, uint64_t offset);
/* Visits the answers so far or, with `wait`, all. Returns whether the namer is idle. */
bool line_namer_collect(struct line_namer *namer, bool wait, line_answer_visitor *visit,
                        void *context);

/* Drops the work that has not begun, and ends downloads. For any thread. */
void line_namer_give_up(struct line_namer *namer);

#endif
