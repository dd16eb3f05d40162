/* Closes descriptors on a thread of its own. The kernel takes a probe down only after every CPU has
 * passed a quiet point, which can take tens of milliseconds: too long for whoever drains rings. */
#ifndef PERCH_EVENT_CLOSER_H
#define PERCH_EVENT_CLOSER_H

struct closer;

/* NULL if no thread can be started. The other functions accept that, and close at once. */
struct closer *closer_new(void);
/* Takes over `fd`. Waits only if thousands are still to be closed. */
void closer_take(struct closer *closer, int fd);
/* Returns when all are closed. */
void closer_free(struct closer *closer);

#endif
