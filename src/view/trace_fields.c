#include "view/trace_fields.h"

#include "base/text.h"
#include "os/library.h"
#include "view/trace_format.h"

#include <traceevent/event-parse.h>
#include <traceevent/trace-seq.h>

/* A field of variable length has a 16-bit offset and a 16-bit size, which the library trusts. */
enum { FARTHEST_REACH = 2 << 16 };

struct library {
    __typeof__(tep_alloc) *tep_alloc;
    __typeof__(tep_free) *tep_free;
    __typeof__(tep_set_loglevel) *tep_set_loglevel;
    __typeof__(tep_set_long_size) *tep_set_long_size;
    __typeof__(tep_parse_format) *tep_parse_format;
    __typeof__(tep_print_event) *tep_print_event;
    __typeof__(tep_print_fields) *tep_print_fields;
    __typeof__(trace_seq_init) *trace_seq_init;
    __typeof__(trace_seq_terminate) *trace_seq_terminate;
    __typeof__(trace_seq_destroy) *trace_seq_destroy;
};

/* Each event has a parser of its own, as files from different boots may share its number. */
struct layout {
    struct tep_handle *parser;
    struct tep_event *event;
    int64_t least_size;
};

struct trace_fields {
    const struct profile *profile;
    struct library library;
    struct layout *layouts;
    uint8_t payload[FARTHEST_REACH + 1];
};

struct trace_fields *trace_fields_new(const struct profile *profile, struct error *error) {
    static const struct library_function functions[] = {
        LIBRARY_FUNCTION(struct library, tep_alloc),
        LIBRARY_FUNCTION(struct library, tep_free),
        LIBRARY_FUNCTION(struct library, tep_set_loglevel),
        LIBRARY_FUNCTION(struct library, tep_set_long_size),
        LIBRARY_FUNCTION(struct library, tep_parse_format),
        LIBRARY_FUNCTION(struct library, tep_print_event),
        LIBRARY_FUNCTION(struct library, tep_print_fields),
        LIBRARY_FUNCTION(struct library, trace_seq_init),
        LIBRARY_FUNCTION(struct library, trace_seq_terminate),
        LIBRARY_FUNCTION(struct library, trace_seq_destroy),
    };
    struct library library;
    if (!library_load("libtraceevent.so.1", "libtraceevent1", functions, COUNT_OF(functions),
                      &library, error))
        return NULL;
    library.tep_set_loglevel(TEP_LOG_NONE);
    struct trace_fields *fields = xcalloc(1, sizeof *fields);
    fields->profile = profile;
    fields->library = library;
    fields->layouts = xcalloc(profile->events.count + 1, sizeof *fields->layouts);
    return fields;
}

static int64_t end_of_fields(const struct tep_format_field *field) {
    int64_t end = 0;
    for (; field; field = field->next)
        end = MAX_OF(end, field->offset < 0 || field->size < 0
                              ? INT64_MAX
                              : (int64_t)field->offset + field->size);
    return end;
}

static void parse_layout(const struct trace_fields *fields, const char *format,
                         struct layout *layout) {
    const char *arch = profile_property(fields->profile, PROPERTY_ARCH);
    bool is_32_bit =
        text_equal(arch, arch_name(ARCH_I386)) || text_equal(arch, arch_name(ARCH_ARM32));
    layout->parser = fields->library.tep_alloc();
    if (!layout->parser)
        return;
    fields->library.tep_set_long_size(layout->parser, is_32_bit ? 4 : 8);
    if (fields->library.tep_parse_format(layout->parser, &layout->event, format, strlen(format),
                                         "") != 0)
        layout->event = NULL;
    if (layout->event && !trace_format_is_tame(format))
        layout->event->flags |= TEP_EVENT_FL_FAILED;
    if (layout->event)
        layout->least_size = MAX_OF(end_of_fields(layout->event->format.common_fields),
                                    end_of_fields(layout->event->format.fields));
}

/* Newer kernels use helpers in their print formats that the library may not know. The plain fields
 * then say the same. */
static void print_payload(struct trace_fields *fields, const struct layout *layout, int size,
                          struct trace_seq *text) {
    struct tep_record record = {.data = fields->payload, .size = size};
    uint16_t type = (uint16_t)layout->event->id;
    memcpy(fields->payload, &type, sizeof type);
    if (layout->event->flags & TEP_EVENT_FL_FAILED)
        fields->library.tep_print_fields(text, fields->payload, size, layout->event);
    else
        fields->library.tep_print_event(layout->parser, text, &record, "%s", TEP_PRINT_INFO);
    fields->library.trace_seq_terminate(text);
}

void trace_fields_append(struct trace_fields *fields, const struct profile_sample *sample,
                         struct buffer *out) {
    struct layout *layout = &fields->layouts[sample->event];
    size_t size = sample->payload_size;
    if (!layout->parser)
        parse_layout(fields, fields->profile->events.items[sample->event].format, layout);
    if (!layout->event || !size || size > FARTHEST_REACH || (int64_t)size < layout->least_size)
        return;
    memcpy(fields->payload, sample->payload, size);
    struct trace_seq text;
    fields->library.trace_seq_init(&text);
    print_payload(fields, layout, (int)size, &text);
    if (text.state == TRACE_SEQ__GOOD)
        buffer_append_printable(out, text.buffer + strspn(text.buffer, " "));
    fields->library.trace_seq_destroy(&text);
    memset(fields->payload, 0, size);
}

void trace_fields_free(struct trace_fields *fields) {
    if (!fields)
        return;
    for (size_t i = 0; i < fields->profile->events.count; i++)
        if (fields->layouts[i].parser)
            fields->library.tep_free(fields->layouts[i].parser);
    free(fields->layouts);
    free(fields);
}
