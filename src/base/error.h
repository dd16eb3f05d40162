/* The one error convention: a function that can fail takes a `struct error *` last, and returns
 * false or NULL after filling it in. Only `cli` prints. */
#ifndef PERCH_BASE_ERROR_H
#define PERCH_BASE_ERROR_H

#include "base/alloc.h"

#include <stdbool.h>

struct error {
    char message[1024]; /* one line that names the cause: lower case, no full stop */
    int errnum;         /* the system's reason, or 0 */
    bool bad_usage;     /* the command line is at fault */
};

PRINTF_LIKE(4, 5)
void error_fill(struct error *error, int errnum, bool bad_usage, const char *format, ...);
/* Puts "CONTEXT: " before the message. */
PRINTF_LIKE(2, 3) void error_add_context(struct error *error, const char *format, ...);

static inline bool error_failed(void) {
    return false;
}

/* Each of these is false, for `return error_set(...)`, and accepts a NULL error. They are macros so
 * that the static analyser sees the value. */
#define error_set(error, ...) (error_fill(error, 0, false, __VA_ARGS__), error_failed())
#define error_usage(error, ...) (error_fill(error, 0, true, __VA_ARGS__), error_failed())
/* Appends ": " and the system's text for `errnum`. */
#define error_system(error, errnum, ...) \
    (error_fill(error, errnum, false, __VA_ARGS__), error_failed())
#define error_prefix(error, ...) (error_add_context(error, __VA_ARGS__), error_failed())

#endif
