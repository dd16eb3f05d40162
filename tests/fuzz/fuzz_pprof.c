#include "fuzz.h"

void fuzz(struct cursor input) {
    fuzz_import(&pprof_importer, input, NULL);
}
