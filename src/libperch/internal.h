/* libperch lives in other people's programs, so it shares no code with perch that could exit, and
 * even its private names begin with perch_, as they show in the static library. Functions give 0
 * or an errno value. */
#ifndef PERCH_LIBPERCH_INTERNAL_H
#define PERCH_LIBPERCH_INTERNAL_H

#include "perch/perch.h"

#include <stdbool.h>

enum { PERCH_SOCKET_NAME_SIZE = 108, PERCH_MESSAGE_SIZE = 1024 };

/* Sets the thread's last error, and returns `errnum`. */
__attribute__((format(printf, 2, 3))) int perch_fail(int errnum, const char *format, ...);

/* What else of the calling thread's state a call must guard, and put back. */
int perch_thread_enter(void);
void perch_thread_leave(int state);
bool perch_has_thread(int tid);
/* An environment variable, unless the program runs with more rights than its user. */
const char *perch_variable(const char *name);
/* The path of the recorder, or of `given` if it can be run; for the caller to free. Or NULL. */
char *perch_find_program(const char *given);

/* The control socket of the recorder with this pid; see recorder/control.h. */
void perch_socket_name(int pid, char name[PERCH_SOCKET_NAME_SIZE]);
/* Sends a verb and waits for the answer. If no recorder is there, gives ECONNREFUSED and sets no
 * error. */
int perch_ask(const char *socket_name, const char *verb);

/* The command line of the recorder, ending in NULL. Free it after a failure too. */
struct perch_command {
    const char *words[20];
    char *program, *ids;
    char frequency[16];
};

int perch_command_make(struct perch_command *command, const struct perch_options *options);
void perch_command_free(struct perch_command *command);

/* The recorder. On Linux it is the child of a keeper. That is a child of the program's, but of the
 * kind that sends no SIGCHLD and that wait ignores; the recorder cannot be, as exec would end that.
 */
struct perch_helper;

/* Returns once the recorder listens on `socket_name`. */
int perch_helper_start(struct perch_helper **helper, const char *const *words,
                       char socket_name[PERCH_SOCKET_NAME_SIZE]);
/* Has the recorder complete its file, and frees the helper. */
int perch_helper_end(struct perch_helper *helper);

#endif
