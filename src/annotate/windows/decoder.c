#include "annotate/decoder.h"

struct decoder *decoder_open(enum arch arch, bool intel_syntax, struct error *error) {
    error_fill(error, 0, false, "perch has no disassembler on Windows");
    return NULL;
}

void decoder_close(struct decoder *decoder) {
}

bool decoder_read(struct decoder *decoder, struct cursor code, uint64_t address,
                  struct decoded *instruction) {
    return false;
}
