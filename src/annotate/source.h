/* Finds source files, and judges whether they are the ones that were compiled. */
#ifndef PERCH_ANNOTATE_SOURCE_H
#define PERCH_ANNOTATE_SOURCE_H

#include "annotate/annotation.h"
#include "object/binary_cache.h"

/* Worst first. Only the last three have lines. */
enum source_state {
    SOURCE_MISSING,
    SOURCE_PRIVATE,   /* not for all to read, and nothing vouches for it */
    SOURCE_EDITED,    /* its checksum differs */
    SOURCE_NEWER,     /* than the binary, and there is no checksum */
    SOURCE_PLAUSIBLE, /* older than the binary, and there is no checksum */
    SOURCE_VERIFIED,
};

struct source {
    enum source_state state;
    char *path; /* where it was found */
    struct buffer text;
    u32_vec line_starts;
};

struct source_request {
    const char *file; /* as the compiler knew it */
    const char *build_id;
    uint64_t built; /* 0 if unknown */
};

/* Zeroed but for the first two members. */
struct sources {
    const struct annotation_settings *settings;
    struct binary_cache *cache;
    struct intern_table keys;
    VEC(struct source *) files;
};

/* Lasts as long as `sources`. */
const struct source *sources_get(struct sources *sources, const struct source_request *request);
void sources_free(struct sources *sources);
/* Counted from 1; "" if there is none. Tabs have become spaces. */
const char *source_line(const struct source *source, uint32_t line);

#endif
