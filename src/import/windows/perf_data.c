/* perf.data holds addresses, and naming them takes the ELF files of the machine that it is from. */
#include "import/importer.h"

static bool is_perf_data(struct cursor head) {
    const uint8_t *magic = cursor_bytes(&head, strlen("PERFILE2"));
    return magic && memcmp(magic, "PERFILE2", strlen("PERFILE2")) == 0;
}

static bool refuse(FILE *input, const struct import_options *options, FILE *output,
                   struct error *error) {
    return error_set(error,
                     "perf.data cannot be read on Windows: convert it with 'perch import' on "
                     "the machine that recorded it, and open the result here");
}

const struct importer perf_data_importer = {is_perf_data, refuse};
