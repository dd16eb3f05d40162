#include "annotate/builder.h"
#include "annotate/disassembly.h"
#include "object/locations.h"

#include <inttypes.h>

static bool is_host(const struct builder *builder) {
    return builder->part->symbol != builder->annotation->symbol;
}

static bool is_wanted_name(struct builder *builder, const char *name) {
    return map_get(&builder->names, (uintptr_t)builder_text(builder, name));
}

/* Returns whether the symbol is among the locations. */
static bool set_place(struct builder *builder, struct annotation_line *line,
                      const struct profile_location *locations, size_t count) {
    if (!count)
        return false;
    if (builder->analysis->settings->no_inline) {
        locations += count - 1;
        count = 1;
    }
    line->file = builder_text(builder, locations->file);
    line->line = *line->file ? locations->line : 0;
    line->call_line = count > 1 ? locations[count - 1].line : 0;
    line->function = count > 1 ? builder_name(builder, locations->function.name) : "";
    for (size_t i = 0; i < count; i++)
        if (is_wanted_name(builder, locations[i].function.name))
            return true;
    return false;
}

static void place_by_recording(struct builder *builder, struct annotation_line *line,
                               const struct spot *spot) {
    const struct profile *profile = builder->analysis->profile;
    const struct profile_frame *frame = &profile->frames.items[spot->frame];
    location_vec locations = {0};
    for (const struct profile_place *place = frame->places;
         place < frame->places + frame->place_count; place++)
        vec_push(&locations, (struct profile_location){profile->functions.items[place->function],
                                                       place->file, place->line});
    set_place(builder, line, locations.items, locations.count);
    vec_free(&locations);
}

static bool place_by_binary(struct builder *builder, struct annotation_line *line) {
    struct symbolizer *symbolizer = object_code_symbolizer(builder->code);
    const struct profile_location *locations = NULL;
    if (!symbolizer || !symbolizer_may_have_lines(symbolizer))
        return false;
    size_t count = symbolizer_locate(symbolizer, line->address, &locations);
    return set_place(builder, line, locations, count);
}

/* The recording's lines serve where the debug file is gone, and for a JIT's code. */
static void add_spot(struct builder *builder, struct annotation_line *line,
                     const struct spot *spot) {
    cost_add(&line->self, &spot->self);
    cost_add(&line->calls, &spot->calls);
    if (!*line->file)
        place_by_recording(builder, line, spot);
}

static const char *name_with_offset(struct builder *builder,
                                    const struct profile_function *function, uint64_t address) {
    const char *name = builder_name(builder, function->name);
    return address == function->start ? name
                                      : arena_printf(&builder->annotation->arena, "%s+0x%" PRIx64,
                                                     name, address - function->start);
}

static const char *name_target(struct builder *builder, const struct instruction *instruction) {
    const struct profile_function *own = &builder->part->function;
    struct symbolizer *symbolizer = object_code_symbolizer(builder->code);
    struct profile_function other;
    uint64_t target = instruction->target;
    bool is_branch = instruction->reference == REFERENCE_BRANCH;
    if (instruction->reference == REFERENCE_NONE)
        return "";
    if (is_branch && target - own->start < own->size)
        return name_with_offset(builder, own, target);
    if (object_code_function(builder->code, target, &other) && (is_branch || other.start == target))
        return name_with_offset(builder, &other, target);
    const char *slot = symbolizer && !is_branch ? symbolizer_slot(symbolizer, target) : NULL;
    return slot ? builder_name(builder, slot) : "";
}

static void add_lines(struct builder *builder, const instruction_vec *decoded, const uint8_t *bytes,
                      annotation_line_vec *lines) {
    const struct part *part = builder->part;
    size_t next_spot = 0;
    vec_each (instruction, decoded) {
        struct annotation_line line = builder_blank_line(LINE_INSTRUCTION);
        line.text = instruction->text;
        line.address = instruction->address;
        line.size = instruction->size;
        line.bytes = bytes + (line.address - part->function.start);
        bool wanted = place_by_binary(builder, &line) || !is_host(builder);
        for (; next_spot < part->spots.count &&
               part->spots.items[next_spot].address - line.address < line.size;
             next_spot++, wanted = true)
            add_spot(builder, &line, &part->spots.items[next_spot]);
        if (!wanted)
            continue;
        line.target = name_target(builder, instruction);
        line.target_address = instruction->reference == REFERENCE_BRANCH ? instruction->target : 0;
        vec_push(lines, line);
    }
}

static bool decode(struct builder *builder, const struct buffer *bytes, instruction_vec *decoded,
                   struct error *error) {
    const struct part *part = builder->part;
    if (vec_last(&part->spots).address - part->function.start >= bytes->count)
        return error_set(error, "only the beginning of the code was kept");
    struct map starts = {0};
    vec_each (spot, &part->spots)
        if (spot->begins_instruction)
            map_put(&starts, spot->address, true);
    struct machine_code code = {builder->analysis->profile->objects.items[part->object].arch,
                                cursor_over(bytes->items, bytes->count), part->function.start,
                                &starts};
    bool done = disassemble(code, builder->settings->intel_syntax, &builder->annotation->arena,
                            decoded, error);
    map_free(&starts);
    return done;
}

bool list_instructions(struct builder *builder, annotation_line_vec *instructions,
                       struct error *error) {
    struct buffer bytes = {0};
    instruction_vec decoded = {0};
    bool done = object_code_read(builder->code, &builder->part->function, &bytes, error) &&
                decode(builder, &bytes, &decoded, error);
    if (done)
        add_lines(builder, &decoded,
                  arena_copy(&builder->annotation->arena, bytes.items, bytes.count), instructions);
    vec_free(&decoded);
    vec_free(&bytes);
    return done;
}

void list_spots(struct builder *builder, annotation_line_vec *instructions) {
    vec_each (spot, &builder->part->spots) {
        struct annotation_line line = builder_blank_line(LINE_INSTRUCTION);
        line.address = spot->address;
        add_spot(builder, &line, spot);
        vec_push(instructions, line);
    }
}
