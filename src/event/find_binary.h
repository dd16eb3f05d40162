#ifndef PERCH_EVENT_FIND_BINARY_H
#define PERCH_EVENT_FIND_BINARY_H

#include "object/binary.h"

/* Opens what a name stands for: a path, a program on PATH, or a library such as "libc" or
 * "libssl.so.3". */
struct binary *find_binary(const char *name, struct error *error);

#endif
