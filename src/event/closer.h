/* Closes the descriptors of probes. The kernel may take tens of milliseconds over one, which is too
 * long for whoever drains rings, and sets no new probe meanwhile. So a thread of its own does it,
 * and only once they take up a fair part of the limit on open files. */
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
