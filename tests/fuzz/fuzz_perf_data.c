/* perf.data, and with it the decoder of the kernel's records and the recorder. */
#include "fuzz.h"

void fuzz(struct cursor input) {
    fuzz_import(&perf_data_importer, input, NULL);
}
