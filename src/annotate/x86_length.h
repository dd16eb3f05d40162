#ifndef PERCH_ANNOTATE_X86_LENGTH_H
#define PERCH_ANNOTATE_X86_LENGTH_H

#include "base/cursor.h"

/* The length of an instruction from the opcode maps where x86 still grows (0F, VEX, EVEX), which
 * follows from its form even if nobody here knows what it does. 0 for any other instruction. */
size_t x86_extension_length(struct cursor code, bool is_64_bit);

#endif
