/* Cuts code into instructions, and stays in step past those that the decoder does not know. */
#ifndef PERCH_ANNOTATE_DISASSEMBLY_H
#define PERCH_ANNOTATE_DISASSEMBLY_H

#include "annotate/decoder.h"
#include "base/arena.h"
#include "base/map.h"
#include "base/vec.h"

#define UNKNOWN_INSTRUCTION "(unknown)"

enum reference { REFERENCE_NONE, REFERENCE_BRANCH, REFERENCE_MEMORY };

struct instruction {
    uint64_t address;
    size_t size;
    const char *text;
    enum reference reference;
    uint64_t target;
};

typedef VEC(struct instruction) instruction_vec;

struct machine_code {
    enum arch arch;
    struct cursor bytes;
    uint64_t address;
    const struct map *known_starts; /* addresses where an instruction was seen to begin */
};

/* Adds instructions that cover every byte. Their texts go in `arena`. */
bool disassemble(struct machine_code code, bool intel_syntax, struct arena *arena,
                 instruction_vec *instructions, struct error *error);

#endif
