/* Requests that wait on disk, a file each, within a bound. They outlast perch, and are taken up by
 * the next recorder that pushes to the same place. For any thread. */
#ifndef PERCH_PUSH_SPOOL_H
#define PERCH_PUSH_SPOOL_H

#include "base/buffer.h"
#include "push/push.h"

struct spool;

/* Recorders may share `folder`: each works in a folder of its own there, named after a hash of
 * `destination`, so that nothing goes to a server or a tenant that it was not meant for. */
struct spool *spool_open(const char *folder, const char *destination, uint64_t size_limit,
                         struct error *error);
/* Accepts NULL. */
void spool_free(struct spool *spool);
const char *spool_path(const struct spool *spool);

/* Drops the oldest to make room. False if anything had to be dropped, be it this one. */
bool spool_add(struct spool *spool, const struct buffer *request, uint64_t samples,
               struct error *error);

enum spool_verdict {
    SPOOL_SENT,
    SPOOL_REFUSED,
    SPOOL_FAILED,  /* the server answered with an error that may pass */
    SPOOL_UNHEARD, /* it did not answer */
};

/* Lends out the request whose turn it is, until spool_settle. False if there is none. */
bool spool_take(struct spool *spool, struct buffer *request);
/* False if a failed request was dropped, as it goes on failing while others get through. */
bool spool_settle(struct spool *spool, enum spool_verdict verdict);

struct push_counts spool_counts(struct spool *spool);

#endif
