/* A live recording: a sampler, the command if there is one, and the recorder behind them. The
 * caller's thread drains, so it must be back in session_run within milliseconds, and make all
 * calls. */
#ifndef PERCH_RECORDER_SESSION_H
#define PERCH_RECORDER_SESSION_H

#include "recorder/recorder.h"
#include "sampler/sampler.h"

/* What it points to must outlive the session. */
struct session_options {
    struct sampling_request request;
    string_vec environment; /* NAME=VALUE entries for the command */
    FILE *file;
    bool lines, rotates, cgroups; /* see recorder_options */
    bool thrifty;                 /* unwind in large batches, up to a second late */
    note_handler *on_note;        /* called from another thread */
    void *note_context;
};

struct session;

/* Attaches, and writes the start of the recording. The command waits for session_start. */
struct session *session_open(const struct session_options *options, struct interrupts *interrupts,
                             struct error *error);
/* If the command cannot run, its child_status says how. */
bool session_start(struct session *session, struct error *error);
/* NULL if there is no command. */
struct child *session_child(const struct session *session);

enum session_event {
    SESSION_DEADLINE,
    SESSION_READABLE,
    SESSION_INTERRUPTED, /* a signal asks to stop; the command has it too */
    SESSION_ENDED,       /* the command, or all of the target */
    SESSION_FAILED,      /* to write: session_finish says why */
};

/* Drains until something happens. `deadline` is monotonic, or 0; `fd` may be -1. */
enum session_event session_run(struct session *session, uint64_t deadline, int fd);
void session_enable(struct session *session, bool on);
/* Returns once all that was sampled is in the file. */
bool session_flush(struct session *session, struct error *error);
/* Returns once the recording is complete, and sampling goes on into `next`. */
bool session_rotate(struct session *session, FILE *next, struct error *error);
/* Has the unwinding thread call `function`, and drains meanwhile: for what may wait for a disk. */
bool session_call(struct session *session, bool (*function)(void *context, struct error *error),
                  void *context, struct error *error);
/* Stops sampling and completes the recording; a signal meanwhile cuts the search for source lines
 * short. The command is left as it is. */
bool session_finish(struct session *session, struct error *error);
/* Accepts NULL. */
void session_free(struct session *session);

#endif
