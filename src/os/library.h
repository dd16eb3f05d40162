/* Libraries that few commands need are loaded when first used, so that the others start fast. */
#ifndef PERCH_OS_LIBRARY_H
#define PERCH_OS_LIBRARY_H

#include "base/error.h"

struct library_function {
    const char *name;
    size_t offset; /* of its pointer in the caller's struct */
};

/* For a struct whose members are named after the functions that they point to. */
#define LIBRARY_FUNCTION(type, function) \
    { #function, offsetof(type, function) }

/* Loads `file` for good and fills in the struct at `pointers`. The error names `package`. */
bool library_load(const char *file, const char *package, const struct library_function *functions,
                  size_t count, void *pointers, struct error *error);

#endif
