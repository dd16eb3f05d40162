#include "view/trace_fields.h"

struct trace_fields *trace_fields_new(const struct profile *profile, struct error *error) {
    error_fill(error, 0, false,
               "this build lacks libtraceevent: install the package "
               "libtraceevent-dev, and build again");
    return NULL;
}

void trace_fields_append(struct trace_fields *fields, const struct profile_sample *sample,
                         struct buffer *out) {
}

void trace_fields_free(struct trace_fields *fields) {
}
