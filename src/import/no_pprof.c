#include "import/importer.h"
#include "import/protobuf_shape.h"

static bool refuse(FILE *input, const struct import_options *options, FILE *output,
                   struct error *error) {
    return error_set(error, "this perch cannot read pprof: install libprotobuf-c-dev and "
                            "protobuf-c-compiler, and build it again");
}

const struct importer pprof_importer = {has_pprof_shape, refuse};
