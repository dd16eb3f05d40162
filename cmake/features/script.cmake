perch_optional(traceevent traceevent/event-parse.h libtraceevent-dev
               WITH src/view/trace_fields.c WITHOUT src/view/trace_fields_absent.c)
