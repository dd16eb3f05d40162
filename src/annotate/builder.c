#include "annotate/builder.h"

#include "analysis/short_name.h"
#include "base/text.h"

const char *builder_text(struct builder *builder, const char *text) {
    return *text ? intern_key(&builder->annotation->texts,
                              intern_text(&builder->annotation->texts, text))
                       .bytes
                 : "";
}

const char *builder_name(struct builder *builder, const char *full_name) {
    if (builder->analysis->settings->full_names)
        return builder_text(builder, full_name);
    struct buffer name = {0};
    append_short_name(&name, full_name, strlen(full_name));
    const char *kept = builder_text(builder, buffer_text(&name));
    vec_free(&name);
    return kept;
}

void builder_note(struct builder *builder, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    if (!intern_find(&builder->annotation->texts, text, strlen(text)))
        vec_push(&builder->annotation->notes, builder_text(builder, text));
    free(text);
}

struct annotation_line builder_blank_line(enum line_kind kind) {
    return (struct annotation_line){kind,           .text = "",   .file = "",
                                    .function = "", .target = "", .target_line = NO_LINE};
}

/* Sources of the system's libraries are seldom installed, so one note stands for all missing. */
static void note_state(struct builder *builder, const struct source *source, const char *file) {
    if (source->state == SOURCE_EDITED)
        builder_note(builder, "%s has changed since it was recorded, so its text is not shown",
                     source->path);
    else if (source->state == SOURCE_PRIVATE)
        builder_note(builder,
                     "%s is a private file, so its text is shown only if --source-dir names its "
                     "folder",
                     source->path);
    else if (source->state == SOURCE_NEWER)
        builder_note(builder, "%s is newer than the code that was recorded, and may have changed",
                     source->path);
    else if (source->state == SOURCE_MISSING && !builder->noted_missing_source)
        builder_note(builder, "the source %s is not here; --source-dir says where else to look",
                     file);
    builder->noted_missing_source |= source->state == SOURCE_MISSING;
}

struct annotation_line builder_source_line(struct builder *builder,
                                           const struct annotation_line *place, uint32_t number) {
    struct annotation_line line = builder_blank_line(LINE_SOURCE);
    line.file = place->file;
    line.function = place->function;
    line.line = number;
    if (builder->settings->no_source)
        return line;
    const struct profile_object *object =
        &builder->analysis->profile->objects.items[builder->part->object];
    struct source_request request = {line.file, object->build_id, object_code_built(builder->code)};
    const struct source *source = sources_get(builder->sources, &request);
    note_state(builder, source, line.file);
    line.text = source_line(source, number);
    line.doubtful = source->state == SOURCE_NEWER;
    return line;
}
