/* POST through libcurl, which is loaded when a client is made. One thread at a time. */
#ifndef PERCH_PUSH_HTTP_H
#define PERCH_PUSH_HTTP_H

#include "base/buffer.h"
#include "base/error.h"

struct http_options {
    const char *url;
    const char *ca_file; /* NULL for the system's authorities */
    uint64_t timeout;
    bool (*is_cancelled)(void *context); /* asked at least once a second during a request */
    void *context;
};

struct http_reply {
    int status;
    uint64_t retry_after; /* 0 if the server does not say */
    struct buffer body;   /* its start */
};

struct http_client;

struct http_client *http_client_new(const struct http_options *options, struct error *error);
/* Accepts NULL. */
void http_client_free(struct http_client *client);

/* False if no answer came. `headers` are "Name: value". Redirections are not followed. */
bool http_post(struct http_client *client, const string_vec *headers, const struct buffer *body,
               struct http_reply *reply, struct error *error);

#endif
