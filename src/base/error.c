#include "base/error.h"

#include <stdio.h>
#include <string.h>

static void append(struct error *error, const char *text) {
    size_t used = strlen(error->message);
    size_t length = MIN_OF(strlen(text), sizeof error->message - used - 1);
    memcpy(error->message + used, text, length);
    error->message[used + length] = '\0';
}

void error_fill(struct error *error, int errnum, bool bad_usage, const char *format, ...) {
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    *error = (struct error){.errnum = errnum, .bad_usage = bad_usage};
    append(error, text);
    free(text);
    if (errnum) {
        append(error, ": ");
        append(error, strerror(errnum));
    }
}

void error_add_context(struct error *error, const char *format, ...) {
    if (!error)
        return;
    struct error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    append(error, ": ");
    append(error, cause.message);
}
