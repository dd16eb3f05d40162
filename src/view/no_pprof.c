#include "view/export.h"

bool append_pprof(struct buffer *out, const struct analysis *analysis,
                  const struct selection *selection, const struct pprof_style *style,
                  struct error *error) {
    return error_set(error, "this build cannot write pprof: install the packages libprotobuf-c-dev "
                            "and protobuf-c-compiler, and build again");
}
