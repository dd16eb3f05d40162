/* Node: the options that make V8 write its perf map and dump, and the files that come with them. */
#ifndef PERCH_RUNTIME_NODE_H
#define PERCH_RUNTIME_NODE_H

#include "runtime/kind.h"

extern const struct runtime_kind node_kind;

#endif
