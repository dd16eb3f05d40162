#include "libperch/internal.h"
#include "recorder/control.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

struct perch {
    char socket_name[PERCH_SOCKET_NAME_SIZE];
    struct perch_helper *helper; /* NULL under `perch record --paused` */
    pid_t owner;
};

static _Thread_local char last_error[PERCH_MESSAGE_SIZE];

int perch_fail(int errnum, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(last_error, sizeof last_error, format, arguments);
    va_end(arguments);
    return errnum;
}

const char *perch_last_error(void) {
    return last_error;
}

/* What a call puts back when it ends. */
struct caller_state {
    int errnum, thread_state;
};

static struct caller_state enter(void) {
    struct caller_state state = {errno};
    state.thread_state = perch_thread_enter();
    return state;
}

static int leave(struct caller_state state, int result) {
    perch_thread_leave(state.thread_state);
    errno = state.errnum;
    return result;
}

/* The caller's struct may be an earlier version's, or a later one's with nothing new in use. */
static int read_options(const struct perch_options *given, struct perch_options *options) {
    if (!given)
        return 0;
    if (given->size < sizeof given->size)
        return perch_fail(EINVAL, "options.size must be sizeof(struct perch_options)");
    memcpy(options, given, MIN_OF(given->size, sizeof *options));
    bool has_news = options->flags & ~(unsigned)(PERCH_WALL | PERCH_CHILDREN);
    for (size_t i = sizeof *options; i < given->size; i++)
        has_news |= ((const char *)given)[i] != 0;
    return has_news ? perch_fail(EINVAL, "an option is set that this libperch does not know") : 0;
}

/* The variable outlives its recorder in a program that was left running. */
static bool join_recording(struct perch *profiler) {
    const char *name = perch_variable(CONTROL_VARIABLE);
    snprintf(profiler->socket_name, sizeof profiler->socket_name, "%s", name ? name : "");
    return name && perch_ask(profiler->socket_name, "targets") == 0;
}

static int begin(struct perch *profiler, const struct perch_options *given) {
    struct perch_options options = {0};
    struct perch_command command = {0};
    profiler->owner = getpid();
    int result = read_options(given, &options);
    if (result || join_recording(profiler))
        return result;
    result = perch_command_make(&command, &options);
    if (!result)
        result = perch_helper_start(&profiler->helper, command.words, profiler->socket_name);
    perch_command_free(&command);
    return result;
}

struct perch *perch_open(const struct perch_options *options) {
    struct caller_state state = enter();
    struct perch *profiler = calloc(1, sizeof *profiler);
    if (profiler ? begin(profiler, options) : perch_fail(ENOMEM, "out of memory")) {
        free(profiler);
        profiler = NULL;
    }
    leave(state, 0);
    return profiler;
}

/* Without a profiler, the last error still tells why there is none. */
static int order(const struct perch *profiler, const char *verb) {
    if (!profiler)
        return *last_error ? EINVAL : perch_fail(EINVAL, "there is no profiler");
    struct caller_state state = enter();
    int result = perch_ask(profiler->socket_name, verb);
    if (result == ECONNREFUSED)
        perch_fail(result, "the recorder has ended: it was killed, or could not write its file");
    return leave(state, result);
}

int perch_start(struct perch *profiler) {
    return order(profiler, "start");
}

int perch_stop(struct perch *profiler) {
    return order(profiler, "stop");
}

int perch_save(struct perch *profiler) {
    return order(profiler, "snapshot");
}

static int end(const struct perch *profiler) {
    if (profiler->owner != getpid())
        return 0;
    int stopped = order(profiler, "stop");
    return profiler->helper ? perch_helper_end(profiler->helper) : stopped;
}

int perch_close(struct perch *profiler) {
    struct caller_state state = enter();
    int result = profiler ? end(profiler) : 0;
    free(profiler);
    return leave(state, result);
}
