/* The events that have names on this machine, whether or not they open. */
#ifndef PERCH_EVENT_CATALOG_H
#define PERCH_EVENT_CATALOG_H

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

enum event_kind {
    KIND_HARDWARE,
    KIND_CACHE,
    KIND_SOFTWARE,
    KIND_TOOL,
    KIND_PMU,
    KIND_MODEL,
    KIND_TRACEPOINT,
    KIND_COUNT,
};

struct catalog_entry {
    const char *name;        /* as -e takes it */
    const char *alias;       /* or NULL */
    const char *description; /* may be "" */
};

/* A zeroed catalog is empty. */
struct catalog {
    struct arena texts;
    VEC(struct catalog_entry) entries;
};

/* Adds the events of one kind; the error says why they cannot be known. */
bool catalog_load(struct catalog *catalog, enum event_kind kind, struct error *error);
/* Copies the texts. */
void catalog_add(struct catalog *catalog, const char *name, const char *alias,
                 const char *description);
void catalog_free(struct catalog *catalog);

/* Says that there is no such event (or PMU, if terms followed), with the nearest names. */
bool catalog_fail_unknown(const char *name, bool has_terms, struct error *error);

/* For catalog_load. */
bool catalog_load_models(struct catalog *catalog, struct error *error);
bool catalog_load_tracepoints(struct catalog *catalog, struct error *error);

#endif
