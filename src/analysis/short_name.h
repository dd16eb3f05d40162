/* Short forms of demangled names, from their text alone. */
#ifndef PERCH_ANALYSIS_SHORT_NAME_H
#define PERCH_ANALYSIS_SHORT_NAME_H

#include "base/buffer.h"

/* Appends `name` without return type, parameters, qualifiers and hashes, and with long template
 * arguments as "<...>". Text that is no C++, Rust, Go or Java name is appended as it is. */
void append_short_name(struct buffer *out, const char *name, size_t length);

/* The length of `name` without what compilers add to a function's parts and clones: ".cold",
 * ".isra.0", " [clone .part.1]". Not for languages whose own names have dots. */
size_t length_without_clone_suffix(const char *name);

#endif
