/* How `perch ctl` and libperch reach a running recorder: one line each way over an abstract socket,
 * or on Windows a named pipe.
 * A recorder obeys its own user and root, and answers "ok" or the reason why not. */
#ifndef PERCH_RECORDER_CONTROL_H
#define PERCH_RECORDER_CONTROL_H

#include "base/error.h"
#include "base/vec.h"

/* Set for a command that is recorded while paused: the socket's name, without its leading NUL. The
 * socket is of type SOCK_SEQPACKET. */
#define CONTROL_VARIABLE "PERCH_CONTROL"

enum control_verb {
    CONTROL_START,
    CONTROL_STOP,
    CONTROL_SNAPSHOT,
    CONTROL_TARGETS,
    CONTROL_VERB_COUNT
};

/* As they are sent; ends in NULL. CONTROL_TARGETS is answered by "ok" and the profiled pids. */
extern const char *const control_verbs[];

enum { CONTROL_LINE_SIZE = 4096 };

/* The socket's name for the recorder with this pid, for the caller to free. */
char *control_name(int pid);

/* This process's socket, readable when someone calls; or -1. */
int control_listen(struct error *error);
/* Accepts -1. */
void control_close(int listener);
/* Takes a call. Gives a descriptor to pass to control_answer, or -1 if it was none to obey. */
int control_accept(int listener, enum control_verb *verb);
void control_answer(int caller, const char *answer);

/* Adds the pids of the recorders that are listening. */
void control_list_recorders(int_vec *pids);
/* `answer` gets what follows "ok". */
bool control_ask(const char *name, enum control_verb verb, char answer[CONTROL_LINE_SIZE],
                 struct error *error);

#endif
