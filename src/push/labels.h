/* The labels by which Pyroscope tells one series of profiles from another. */
#ifndef PERCH_PUSH_LABELS_H
#define PERCH_PUSH_LABELS_H

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

#define LABEL_PROFILE "__name__"
#define LABEL_SERVICE "service_name"
#define LABEL_HOST "host"
#define LABEL_CONTAINER "container"

struct series_label {
    const char *name, *value;
};

/* A zeroed set is empty. */
struct label_set {
    VEC(struct series_label) list;
    struct arena texts;
};

/* Adds the user's KEY=VALUE words. What Pyroscope would refuse by default is bad usage. */
bool label_set_parse(struct label_set *labels, const text_vec *words, struct error *error);
/* Does nothing if it has that name already, or the value is empty. The value is made fit to send.
 */
void label_set_offer(struct label_set *labels, const char *name, const char *value);
/* NULL if it has no such name. */
const char *label_set_find(const struct label_set *labels, const char *name);
void label_set_free(struct label_set *labels);

/* What the path of a process's cgroup tells; each is "" where it does not. */
struct cgroup_names {
    char service[256];   /* its systemd unit, without ".service" */
    char container[256]; /* the short ID, or for LXC and systemd-nspawn the name */
};

struct cgroup_names cgroup_names(const char *path);

#endif
