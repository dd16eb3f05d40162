#ifndef PERCH_VIEW_TRACE_FORMAT_H
#define PERCH_VIEW_TRACE_FORMAT_H

#include <stdbool.h>

/* A tracepoint's format ends in C that libtraceevent runs unchecked, and it comes from a file.
 * False if that could divide by zero, pad without end, or read for as long as a field says. */
bool trace_format_is_tame(const char *format);

#endif
