/* Walks Go's frames by the sizes in its function table. Frame pointers would not do: leaf functions
 * keep none. docs/names.md says what happens where Go changes stacks. */
#ifndef PERCH_RUNTIME_GO_STEPPER_H
#define PERCH_RUNTIME_GO_STEPPER_H

#include "object/binary.h"
#include "unwind/walk.h"

/* NULL if the binary has no Go in it. Its other code goes to `otherwise`. Both must outlive the
 * stepper, which frees neither. */
struct stepper *go_stepper_new(const struct binary *binary, struct stepper *otherwise);

#endif
