/* The body of a request to Pyroscope's push.v1.PusherService/Push, in Connect's JSON form. */
#ifndef PERCH_PUSH_REQUEST_H
#define PERCH_PUSH_REQUEST_H

#include "base/buffer.h"
#include "push/labels.h"

/* It holds one profile: the server takes or refuses each by itself, so after an error for several,
 * nobody could tell which to send again. `id` makes the profile's UUID. */
void request_append(struct buffer *out, const struct label_set *labels, const uint64_t id[2],
                    const struct buffer *pprof);

#endif
