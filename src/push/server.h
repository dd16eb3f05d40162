/* A Pyroscope server, and what its answers mean. One thread at a time. */
#ifndef PERCH_PUSH_SERVER_H
#define PERCH_PUSH_SERVER_H

#include "push/spool.h"

struct server_answer {
    enum spool_verdict verdict;
    int status;           /* 0 if it did not answer */
    bool pause;           /* the next request is likely to fare no better */
    uint64_t retry_after; /* 0 if it does not say */
    struct error reason;  /* safe to show */
};

struct server;

/* See push_open. `is_cancelled` ends a request early. */
struct server *server_open(const struct push_options *options, bool (*is_cancelled)(void *context),
                           void *context, struct error *error);
/* Accepts NULL. */
void server_free(struct server *server);

/* Scheme, host and port, for messages: a path may be a secret. */
const char *server_name(const struct server *server);
/* The whole URL and the tenant. */
const char *server_destination(const struct server *server);
struct server_answer server_send(struct server *server, const struct buffer *request);

#endif
