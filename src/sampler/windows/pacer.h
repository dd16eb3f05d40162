/* Sleeps of less than a millisecond. */
#ifndef PERCH_SAMPLER_WINDOWS_PACER_H
#define PERCH_SAMPLER_WINDOWS_PACER_H

#include "os/windows/win32.h"

struct pacer {
    HANDLE timer, nudge;
    bool plain_sleep_is_finer;
};

/* GetLastError tells why it failed. */
bool pacer_open(struct pacer *pacer);
void pacer_sleep_until(const struct pacer *pacer, uint64_t time);
/* Cuts the present or the next sleep short, unless that is short already. For any thread. */
void pacer_nudge(const struct pacer *pacer);
/* Accepts a zeroed one. */
void pacer_close(struct pacer *pacer);

#endif
