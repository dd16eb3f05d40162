/* Go's function table is looked for in ELF files only. */
#include "runtime/go_stepper.h"

struct stepper *go_stepper_new(const struct binary *binary, struct stepper *otherwise) {
    return NULL;
}
