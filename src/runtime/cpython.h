/* CPython, which from 3.12 on can call each function through a trampoline that its perf map names.
 */
#ifndef PERCH_RUNTIME_CPYTHON_H
#define PERCH_RUNTIME_CPYTHON_H

#include "runtime/kind.h"

extern const struct runtime_kind cpython_kind;

#endif
