#include "view/script.h"

#include "analysis/timeline.h"
#include "base/text.h"
#include "base/units.h"

#include <inttypes.h>

enum { FRAME_FIELDS = FIELD_IP | FIELD_SYM | FIELD_DSO | FIELD_SRCLINE, COMM_WIDTH = 16 };

struct script {
    FILE *out;
    const struct analysis *analysis;
    struct trace_fields *trace_fields;
    const struct script_request *request;
    uint64_t origin; /* of the clock */
    struct buffer text;
    u32_vec labels;
    /* Frames repeat, so each one's text is made once: by fields and label. */
    struct map frame_texts;
    struct arena arena;
};

static unsigned fields_of(const struct script *script, const struct profile_sample *sample) {
    const struct profile_event *event = &script->analysis->profile->events.items[sample->event];
    struct field_choice choice =
        *event->format ? script->request->tracepoint_fields : script->request->other_fields;
    unsigned usual = FIELD_COMM | FIELD_TID | FIELD_TIME | FIELD_EVENT | FIELD_IP | FIELD_SYM |
                     FIELD_SYMOFF | FIELD_DSO | (sample->cpu != NO_CPU ? FIELD_CPU : 0) |
                     (*event->format ? FIELD_TRACE : 0) |
                     (*event->format && sample->weight == 1 ? 0 : FIELD_PERIOD) |
                     (event->flags & EVENT_WALL ? FIELD_STATE : 0);
    return (usual & ~choice.removed) | choice.added;
}

static void append_thread(struct buffer *text, const struct profile_thread *thread, unsigned fields,
                          bool has_stack) {
    if (fields & FIELD_COMM) {
        size_t length = strlen(thread->name);
        if (!has_stack && length < COMM_WIDTH)
            buffer_printf(text, "%*s", COMM_WIDTH - (int)length, "");
        buffer_append_printable(text, thread->name);
        if (!length)
            buffer_printf(text, ":%u", thread->tid);
        vec_push(text, ' ');
    }
    if (fields & FIELD_PID && fields & FIELD_TID)
        buffer_printf(text, "%5u/%-5u ", thread->pid, thread->tid);
    else if (fields & (FIELD_PID | FIELD_TID))
        buffer_printf(text, "%5u ", fields & FIELD_PID ? thread->pid : thread->tid);
}

static void append_time(struct script *script, uint64_t time) {
    const struct script_request *request = script->request;
    if (request->clock != CLOCK_AS_RECORDED && !script->origin)
        script->origin = time;
    uint64_t shown = time - script->origin;
    buffer_printf(&script->text, "%5" PRIu64 ".%0*" PRIu64 ": ", shown / SECOND,
                  request->nanoseconds ? 9 : 6,
                  shown % SECOND / (request->nanoseconds ? 1 : MICROSECOND));
    if (request->clock == CLOCK_SINCE_PREVIOUS)
        script->origin = time;
}

static void append_event(struct script *script, const struct profile_sample *sample,
                         unsigned fields) {
    const struct profile_event *event = &script->analysis->profile->events.items[sample->event];
    struct buffer *text = &script->text;
    if (fields & FIELD_CPU)
        buffer_printf(text, "[%03d] ", sample->cpu);
    if (fields & FIELD_TIME)
        append_time(script, sample->time);
    if (fields & FIELD_PERIOD)
        buffer_printf(text, "%10" PRIu64 " ", sample->weight);
    if (fields & FIELD_EVENT) {
        buffer_append_printable(text, event->name);
        buffer_append_text(text, ": ");
    }
    if (fields & FIELD_STATE)
        buffer_printf(text, "%s ", thread_state_name(sample->state));
    if (fields & FIELD_TRACE && *event->format && script->trace_fields)
        trace_fields_append(script->trace_fields, sample, text);
}

static uint64_t offset_in_function(const struct profile *profile,
                                   const struct profile_frame *frame) {
    const struct profile_function *real =
        &profile->functions.items[frame->places[frame->place_count - 1].function];
    return (real->start || real->size) && frame->offset >= real->start ? frame->offset - real->start
                                                                       : 0;
}

/* Tools that read perf's text know the kernel by perf's name for it. */
static const char *module_text(const struct profile_object *object) {
    if (text_equal(object->name, "[kernel]"))
        return "[kernel.kallsyms]";
    return *object->path ? object->path : *object->name ? object->name : "[unknown]";
}

static void append_frame(struct buffer *text, const struct script *script,
                         const struct label *label, unsigned fields) {
    const struct profile *profile = script->analysis->profile;
    const struct symbol *symbol = analysis_symbol(script->analysis, label->symbol);
    bool is_code = label->frame != NO_FRAME && symbol->kind != SYMBOL_TRUNCATED;
    const struct profile_frame *frame = is_code ? &profile->frames.items[label->frame] : NULL;
    if (fields & FIELD_IP)
        buffer_printf(text, "%16" PRIx64, frame ? frame->offset : 0);
    if (fields & FIELD_SYM) {
        vec_push(text, ' ');
        buffer_append_printable(text, symbol->name);
        if (fields & FIELD_SYMOFF && frame)
            buffer_printf(text, "+0x%" PRIx64, offset_in_function(profile, frame));
    }
    if (label->inlined && fields & (FIELD_SYM | FIELD_DSO)) {
        buffer_append_text(text, " (inlined)");
    } else if (fields & FIELD_DSO) {
        buffer_append_text(text, " (");
        buffer_append_printable(text, frame ? module_text(&profile->objects.items[frame->object])
                                            : "[unknown]");
        vec_push(text, ')');
    }
    if (fields & FIELD_SRCLINE) {
        const char *file =
            script->request->full_source_paths ? label->file : path_basename(label->file);
        buffer_append_text(text, "\n  ");
        buffer_append_printable(text, *file ? file : "??");
        buffer_printf(text, ":%u", label->line);
    }
}

static const char *frame_text(struct script *script, uint32_t label, unsigned fields) {
    uint64_t key = map_pair(fields & (FRAME_FIELDS | FIELD_SYMOFF), label);
    const char *known = map_get_pointer(&script->frame_texts, key);
    if (known)
        return known;
    struct buffer text = {0};
    append_frame(&text, script, analysis_label(script->analysis, label), fields);
    known = arena_strdup(&script->arena, buffer_text(&text));
    map_put_pointer(&script->frame_texts, key, known);
    vec_free(&text);
    return known;
}

static void append_stack(struct script *script, const struct profile_sample *sample,
                         unsigned fields) {
    const struct script_request *request = script->request;
    u32_vec *labels = &script->labels;
    analysis_stack(script->analysis, sample->stack, sample->thread, sample->state, labels);
    uint64_t limit = request->leaf_only ? 1 : request->max_stack ? request->max_stack : UINT64_MAX;
    for (size_t i = 0; i < labels->count && i < limit; i++) {
        buffer_append_text(&script->text, request->leaf_only ? " " : "\n\t");
        buffer_append_text(&script->text,
                           frame_text(script, labels->items[labels->count - 1 - i], fields));
    }
    buffer_append_text(&script->text, request->leaf_only ? "" : "\n");
}

static void print_sample(void *context, const struct profile_sample *sample) {
    struct script *script = context;
    if (ferror(script->out))
        return;
    unsigned fields = fields_of(script, sample);
    script->text.count = 0;
    append_thread(&script->text, &script->analysis->profile->threads.items[sample->thread], fields,
                  fields & FRAME_FIELDS && !script->request->leaf_only);
    append_event(script, sample, fields);
    if (fields & FRAME_FIELDS)
        append_stack(script, sample, fields);
    vec_push(&script->text, '\n');
    fwrite(script->text.items, 1, script->text.count, script->out);
}

void print_script(FILE *out, const struct analysis *analysis, struct trace_fields *fields,
                  const struct script_request *request) {
    struct script script = {out, analysis, fields, request};
    analysis_scan_in_order(analysis, print_sample, &script);
    vec_free(&script.text);
    vec_free(&script.labels);
    map_free(&script.frame_texts);
    arena_free(&script.arena);
}
