/* News of the threads and processes that a target starts and ends, for events that they
 * cannot inherit. */
#ifndef PERCH_EVENT_BIRTHS_H
#define PERCH_EVENT_BIRTHS_H

#include "event/target.h"

struct birth {
    int parent_tid;
    struct task_id task;
    bool is_end; /* the thread has not begun but ended */
    uint64_t time;
};
typedef VEC(struct birth) birth_list;

struct births;

/* Watches these threads and all that descend from them. */
struct births *births_open(const task_list *tasks, struct error *error);
/* Readable when there is news. */
int births_fd(const struct births *births);
/* Adds the news since the last call, in order of time. Never blocks. */
void births_take(struct births *births, birth_list *news);
/* Accepts NULL. */
void births_close(struct births *births);

#endif
