/* The thread that sends what is in a spool, and waits longer after each failure. */
#ifndef PERCH_PUSH_SENDER_H
#define PERCH_PUSH_SENDER_H

#include "push/server.h"

#include <stdatomic.h>

struct sender {
    struct server *server;
    struct spool *spool;
    void (*on_note)(const char *text);

    int wakeup;              /* to be set after the spool has grown, or `end_at` has changed */
    _Atomic uint64_t end_at; /* 0 to go on; else it ends then, or when it has nothing to do */
    int ended;               /* a wakeup that it sets */

    /* Its own. */
    uint64_t pause, resume_at, told_failure_at;
    bool pause_was_asked, owes_good_news;
    int_vec told_refusals;
};

/* For pthread_create. */
void *sender_run(void *sender);
/* For server_open. */
bool sender_is_over(void *sender);

#endif
