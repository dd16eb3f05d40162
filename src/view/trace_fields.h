/* A tracepoint's payload as text, by the layout that the recording keeps for its event. */
#ifndef PERCH_VIEW_TRACE_FIELDS_H
#define PERCH_VIEW_TRACE_FIELDS_H

#include "base/buffer.h"
#include "profile/profile.h"

struct trace_fields;

/* The error names the package that is missing. `profile` must outlast the result. */
struct trace_fields *trace_fields_new(const struct profile *profile, struct error *error);
/* Appends the fields, made printable; nothing if the payload does not fit the layout. */
void trace_fields_append(struct trace_fields *fields, const struct profile_sample *sample,
                         struct buffer *out);
/* Accepts NULL. */
void trace_fields_free(struct trace_fields *fields);

#endif
