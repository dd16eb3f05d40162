/* The executable memory of a process, as of the last event. A zeroed one is empty. */
#ifndef PERCH_RECORDER_ADDRESS_SPACE_H
#define PERCH_RECORDER_ADDRESS_SPACE_H

#include "unwind/walk.h"

typedef VEC(struct code_range) address_space; /* sorted, and none overlap */

/* Replaces whatever lay in the range. */
void address_space_map(address_space *space, struct code_range range);
/* NULL if nothing is there. Lasts until the next change. */
const struct code_range *address_space_find(const address_space *space, uint64_t address);

#endif
