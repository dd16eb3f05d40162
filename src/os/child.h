/* The command that perch runs, and the signals that end a measurement. The command keeps perch's
 * standard streams, process group, limits, signal mask and ignored signals. */
#ifndef PERCH_OS_CHILD_H
#define PERCH_OS_CHILD_H

#include "base/error.h"
#include "base/vec.h"

enum { STATUS_PERCH_FAILED = 125, STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127 };

struct child_usage {
    uint64_t user_time, system_time; /* with those of the descendants that were waited for */
    uint64_t minor_faults, major_faults, voluntary_switches, involuntary_switches;
    uint64_t peak_resident_bytes;
};

/* From open to close, the signals that ask perch to stop (INT, TERM, HUP, QUIT) and news of
 * children make a descriptor readable instead of acting, and the limit on open files is raised.
 * Open it before starting any thread. */
struct interrupts;

struct interrupts *interrupts_open(struct error *error);
int interrupts_fd(const struct interrupts *interrupts);
/* From now on SIGUSR2 is perch's own, and asks for a new piece of the recording. */
void interrupts_claim_switch(struct interrupts *interrupts);
/* Whether interrupts_take has met that signal since the last call. */
bool interrupts_take_switch(struct interrupts *interrupts);
void interrupts_close(struct interrupts *interrupts);

struct child;

/* Takes the pending signals, and returns the last that asks to stop, or 0. One that was sent to
 * perch alone goes on to `child` (may be NULL); the terminal sends its own to both. */
int interrupts_take(struct interrupts *interrupts, struct child *child);

/* Forks a process that waits to run `argv`, so that counters can be set on it first. `environment`
 * (may be NULL) holds NAME=VALUE entries to set in it. */
struct child *child_prepare(const struct interrupts *interrupts, const char *const *argv,
                            const string_vec *environment, struct error *error);
/* Likewise, with nothing on its standard input and nowhere for its standard output. */
struct child *child_prepare_muted(const struct interrupts *interrupts, const char *const *argv,
                                  struct error *error);
/* Adds the words that have the system's shell run `command`. */
void child_add_shell_words(text_vec *words, const char *command);
int child_pid(const struct child *child);
/* Why nothing of the command can be measured, if its file tells; else NULL. */
const char *child_obstacle(const struct child *child);
/* Lets it run, and waits for its exec. On failure, child_status is 126 or 127. */
bool child_start(struct child *child, struct error *error);
/* Whether it has ended; never blocks. */
bool child_has_ended(struct child *child);
/* Readable once it has; -1 where the interrupts tell of that. */
int child_end_fd(const struct child *child);
void child_wait(struct child *child);

enum child_news { CHILD_ENDED, CHILD_RUNS, CHILD_INTERRUPTED };

/* Waits for its end, a signal that asks to stop, or `deadline` (monotonic; 0 for none). */
enum child_news child_wait_until(struct child *child, struct interrupts *interrupts,
                                 uint64_t deadline);
/* Gives it a second to end by itself, then asks it to, then kills it. */
void child_terminate(struct child *child, struct interrupts *interrupts);
void child_signal(struct child *child, int signal);
/* Once it has ended: its exit status as a shell gives it, and what it used. */
int child_status(const struct child *child);
struct child_usage child_usage(const struct child *child);
/* Ends one that was never started; one that runs is left running. Accepts NULL. */
void child_free(struct child *child);

/* The file that running `name` would start, for the caller to free; NULL if there is none. */
char *child_find_program(const char *name);

#endif
