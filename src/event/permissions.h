/* What this process may do. Nothing here changes a setting. */
#ifndef PERCH_EVENT_PERMISSIONS_H
#define PERCH_EVENT_PERMISSIONS_H

#include "base/error.h"

#include <stdint.h>

struct permissions {
    bool has_perf_events; /* the kernel was built with them */
    int paranoid;         /* kernel.perf_event_paranoid */
    bool filtered;        /* by seccomp */
    bool in_user_namespace;
    /* The effective ones; none in a user namespace, where they do not count. */
    uint64_t capabilities;
};

struct permissions permissions_read(void);
bool permissions_have(const struct permissions *permissions, int capability);
/* Whether the paranoid level does not apply. */
bool permissions_are_privileged(const struct permissions *permissions);

/* Whether a seccomp filter refuses this system call, or would kill perch for making it. */
bool permissions_filter_refuses(long call);
/* Whether perf_event_open works at all; if not, the error gives the reason and the remedy. */
bool permissions_allow_perf_events(struct error *error);
/* The same for BPF programs that read memory. */
bool permissions_allow_bpf(struct error *error);

#endif
