/* Capstone, or its absence. */
#ifndef PERCH_ANNOTATE_DECODER_H
#define PERCH_ANNOTATE_DECODER_H

#include "base/arch.h"
#include "base/cursor.h"
#include "base/error.h"

struct decoder;

struct decoded {
    size_t size;
    char mnemonic[32], operands[160];
};

/* Loads the library. The error names the package if it is missing. */
struct decoder *decoder_open(enum arch arch, bool intel_syntax, struct error *error);
/* Accepts NULL. */
void decoder_close(struct decoder *decoder);
/* The instruction at the start of `code`; false if it is not known. */
bool decoder_read(struct decoder *decoder, struct cursor code, uint64_t address,
                  struct decoded *instruction);

#endif
