/* Windows leaves a thread suspended when whoever suspended it dies. So a second process knows which
 * thread perch holds, waits for perch to end, and lets that thread go. */
#ifndef PERCH_SAMPLER_WINDOWS_GUARDIAN_H
#define PERCH_SAMPLER_WINDOWS_GUARDIAN_H

#include "os/windows/win32.h"

#define GUARDIAN_WORD "--guardian"

/* Memory that the two processes share. */
struct guardian {
    HANDLE perch;
    volatile DWORD pid, tid; /* of the thread that may be held; `tid` is 0 if there is none */
    volatile DWORD count;    /* of its suspensions by others */
};

struct guardian *guardian_start(struct error *error);
/* Accepts NULL. The process stays until perch exits. */
void guardian_free(struct guardian *guardian);
/* The other side: what `perch --guardian ARGUMENT` does. */
int guardian_main(const char *argument);

#endif
