/* A real-time session of the kernel's logger, with a thread that collects its records. */
#ifndef PERCH_SAMPLER_ETW_WINDOWS_SESSION_H
#define PERCH_SAMPLER_ETW_WINDOWS_SESSION_H

#include "base/error.h"
#include "sampler/etw/backlog.h"

struct etw_session;

/* Sets the system's time between samples to `*period`, or to the nearest that it allows, and waits
 * for the first sample. */
struct etw_session *etw_session_start(uint64_t *period, struct error *error);
/* Moves the records before `time` to the empty `taken`. */
void etw_session_take(struct etw_session *session, uint64_t time, struct etw_backlog *taken);
/* Waits for the last records, and puts the system's period back. Gives how many were lost. */
uint64_t etw_session_stop(struct etw_session *session);
/* Accepts NULL, and one that was not stopped. */
void etw_session_free(struct etw_session *session);

#endif
