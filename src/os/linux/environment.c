#include "os/environment.h"

#include "base/alloc.h"

#include <string.h>

/* /proc/PID/environ shows the bytes that the process began with, whatever has been unset. */
char *environment_take(const char *name) {
    char *value = getenv(name), *copy = value ? xstrdup(value) : NULL;
    if (value)
        explicit_bzero(value, strlen(value));
    unsetenv(name);
    return copy;
}
