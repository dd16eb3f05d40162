/* Sends the pieces of a recording to Grafana Pyroscope. One thread turns them into requests in a
 * spool on disk, and another sends those, so no call but push_finish waits for a disk or a server.
 */
#ifndef PERCH_PUSH_PUSH_H
#define PERCH_PUSH_PUSH_H

#include "base/error.h"
#include "base/vec.h"

#include <stdio.h>

#define PUSH_CREDENTIALS_VARIABLE "PERCH_PUSH_CREDENTIALS"

/* What it points to must outlive the push. All but `url`, `host` and `on_note` may be left out. */
struct push_options {
    const char *url, *tenant, *credentials_file, *ca_file;
    text_vec labels; /* KEY=VALUE */
    const char *spool;
    uint64_t spool_size;
    uint64_t timeout; /* for one request, and for what is left at the end */
    const char *host;
    const char *service;               /* NULL to tell services by their processes */
    void (*on_note)(const char *text); /* called from any thread */
};

struct push_amount {
    uint64_t profiles, samples;
};

struct push_counts {
    struct push_amount sent;
    struct push_amount waiting;  /* in the spool */
    struct push_amount refused;  /* dropped, as the server will not have them */
    struct push_amount no_room;  /* dropped by the spool */
    uint64_t pieces_passed_over; /* dropped before they became profiles */
    uint64_t lost;               /* samples that never reached a piece */
};

struct push;

/* Checks the options, and takes PUSH_CREDENTIALS_VARIABLE out of the environment. */
struct push *push_open(const struct push_options *options, struct error *error);
/* Starts the threads, and with that the sending of what an earlier run left. */
bool push_start(struct push *push, struct error *error);
/* Takes a complete recording, and closes it later; NULL counts as one that was lost. For any
 * thread. */
void push_add(struct push *push, FILE *piece);
/* Spools the last pieces, and sends until nothing is left, the timeout is over, or `give_up`, which
 * is asked now and then, says so. Tells of what was dropped or is left. */
struct push_counts push_finish(struct push *push, bool (*give_up)(void *context), void *context);
/* Accepts NULL. */
void push_free(struct push *push);

#endif
