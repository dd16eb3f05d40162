/* Follows a jitdump file. Only names and times are kept in memory; the rest is read for the code
 * that is sampled. */
#ifndef PERCH_RUNTIME_JIT_JITDUMP_H
#define PERCH_RUNTIME_JIT_JITDUMP_H

#include "base/buffer.h"
#include "os/cycle_counter.h"
#include "runtime/jit/timeline.h"

enum dump_record { DUMP_LOAD, DUMP_MOVE, DUMP_LINES, DUMP_CLOSE, DUMP_UNWIND };
enum { DUMP_PREFIX_SIZE = 16 };

struct jitdump {
    struct timeline timeline;
    char *path;
    uint64_t frontier;    /* all code that came before this time is known */
    uint64_t bad_records; /* those that were whole, but of no use */
    uint64_t unread;      /* bytes at the end that make no record */
    bool damaged;         /* and never will */
    bool lagging;         /* its writer has been seen to hold records back */
    bool of_v8;

    int fd;
    uint64_t offset, looked_at;
    uint64_t not_before;            /* an earlier time is by some other clock */
    struct counter_reading counter; /* if times are in ticks */
    struct map lines;               /* where records wait for the load at an address */
    uint64_t unwind_at;             /* likewise, for the next load */
};

/* Takes over `fd`. `born` is when its process began. */
struct jitdump *jitdump_new(int fd, const char *path, uint64_t born);
/* Reads what is new. */
void jitdump_poll(struct jitdump *dump);
/* Fills the empty `body` with what follows the prefix of the record at an offset. */
bool jitdump_read_record(const struct jitdump *dump, uint64_t offset, struct buffer *body);
/* Accepts NULL. */
void jitdump_free(struct jitdump *dump);

#endif
