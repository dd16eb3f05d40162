#include "base/text.h"
#include "import/pprof.h"
#include "object/demangle.h"
#include "profile/format.h"

#include <inttypes.h>

static bool is_kernel_module(const char *path) {
    static const char *const endings[] = {".ko", ".ko.gz", ".ko.xz", ".ko.zst"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (text_ends_with(path, endings[i]))
            return true;
    return false;
}

static enum code_kind kind_of(const Pprof__Profile *profile, const Pprof__Mapping *mapping) {
    const char *path = mapping ? pprof_text(profile, mapping->path_text) : "";
    if (text_starts_with(path, "[kernel") || is_kernel_module(path))
        return CODE_KERNEL;
    if (text_equal(path, "[unknown]") || text_equal(path, "[anon]"))
        return CODE_UNKNOWN;
    return text_equal(path, "[jit]") ? CODE_JIT : CODE_NATIVE;
}

struct pprof_stacks pprof_stacks_begin(const Pprof__Profile *profile, struct writer *writer,
                                       struct allowance *allowance) {
    struct pprof_stacks stacks = {profile, writer, allowance};
    for (size_t i = 0; i < profile->n_mappings; i++) {
        map_put_pointer(&stacks.mappings, profile->mappings[i]->id, profile->mappings[i]);
        stacks.has_kernel |= kind_of(profile, profile->mappings[i]) == CODE_KERNEL;
    }
    for (size_t i = 0; i < profile->n_locations; i++)
        map_put_pointer(&stacks.locations, profile->locations[i]->id, profile->locations[i]);
    for (size_t i = 0; i < profile->n_functions; i++)
        map_put_pointer(&stacks.functions, profile->functions[i]->id, profile->functions[i]);
    return stacks;
}

/* A mapping has a second object for the locations that their addresses do not tell apart. */
static uint32_t object_of(struct pprof_stacks *stacks, const Pprof__Mapping *mapping, bool second) {
    uint64_t key = (uintptr_t)mapping | second, known = map_get(&stacks->objects, key);
    if (known)
        return (uint32_t)known - 1;
    struct profile_object object = {kind_of(stacks->profile, mapping), .name = ""};
    if (mapping) {
        object.path = pprof_text(stacks->profile, mapping->path_text);
        object.name =
            text_starts_with(object.path, "[kernel") ? "[kernel]" : path_basename(object.path);
        object.build_id = pprof_text(stacks->profile, mapping->build_id_text);
    }
    allowance_take(stacks->allowance, mapping ? strlen(object.path) + strlen(object.build_id) : 0);
    uint32_t id = writer_add_object(stacks->writer, &object);
    map_put(&stacks->objects, key, (uint64_t)id + 1);
    return id;
}

/* With "" for a name if the line has none. */
static struct profile_location location_of(const struct pprof_stacks *stacks,
                                           const Pprof__Line *line) {
    const Pprof__Function *function = map_get_pointer(&stacks->functions, line->function_id);
    if (!function)
        return (struct profile_location){{""}, ""};
    const char *name = pprof_text(stacks->profile, function->name_text);
    return (struct profile_location){
        {*name ? name : pprof_text(stacks->profile, function->system_name_text)},
        pprof_text(stacks->profile, function->file_text),
        line->line > 0 && line->line <= UINT32_MAX ? (uint32_t)line->line : 0};
}

static const char *demangled(struct pprof_stacks *stacks, const char *text) {
    const char *name = map_get_pointer(&stacks->demangled, (uintptr_t)text);
    if (!name) {
        name = demangle(&stacks->names, text);
        map_put_pointer(&stacks->demangled, (uintptr_t)text, name);
    }
    return name;
}

static void name_frame(struct pprof_stacks *stacks, uint32_t frame, const Pprof__Location *from) {
    VEC(struct profile_location) locations = {0};
    for (size_t i = 0; i < from->n_lines && !stacks->allowance->is_spent; i++) {
        struct profile_location location = location_of(stacks, from->lines[i]);
        location.function.name = demangled(stacks, location.function.name);
        allowance_take(stacks->allowance, strlen(location.function.name) + strlen(location.file));
        if (*location.function.name)
            vec_push(&locations, location);
    }
    writer_name_frame(stacks->writer, frame, locations.items, locations.count);
    vec_free(&locations);
}

static uint32_t frame_of(struct pprof_stacks *stacks, const Pprof__Location *location) {
    uint64_t known = map_get(&stacks->frames, location->id);
    if (known)
        return (uint32_t)known - 1;
    const Pprof__Mapping *mapping = map_get_pointer(&stacks->mappings, location->mapping_id);
    uint64_t offset = location->address;
    if (mapping && offset >= mapping->start && kind_of(stacks->profile, mapping) != CODE_KERNEL)
        offset += mapping->file_offset - mapping->start;
    bool is_new;
    uint32_t frame =
        writer_frame(stacks->writer, object_of(stacks, mapping, false), offset, &is_new);
    /* Without a name it shares the frame of its address, but the lack of one is no address. */
    if (!is_new && (location->n_lines || !location->address))
        frame = writer_frame(stacks->writer, object_of(stacks, mapping, true),
                             location->n_lines ? location->id : 0, NULL);
    if (allowance_take(stacks->allowance, IMPORT_FRAME_COST))
        name_frame(stacks, frame, location);
    map_put(&stacks->frames, location->id, (uint64_t)frame + 1);
    return frame;
}

static bool marks_truncation(const struct pprof_stacks *stacks, const Pprof__Location *location) {
    return location->n_lines == 1 &&
           text_equal(location_of(stacks, location->lines[0]).function.name, TRUNCATED_NAME);
}

bool pprof_stacks_add(struct pprof_stacks *stacks, const Pprof__Sample *from,
                      struct profile_sample *sample, struct error *error) {
    if (from->n_location_ids >= STACK_DEPTH_LIMIT)
        return error_set(error, "a stack has %d frames or more", STACK_DEPTH_LIMIT);
    const Pprof__Location *location = NULL;
    for (size_t i = from->n_location_ids; i-- > 0;) {
        location = map_get_pointer(&stacks->locations, from->location_ids[i]);
        if (!location)
            return error_set(error, "a sample has location %" PRIu64 ", which the profile lacks",
                             from->location_ids[i]);
        sample->stack =
            !sample->stack && marks_truncation(stacks, location)
                ? writer_stack_root(stacks->writer, TRUNCATION_UNKNOWN)
                : writer_stack(stacks->writer, sample->stack, frame_of(stacks, location));
    }
    if (location && kind_of(stacks->profile, map_get_pointer(&stacks->mappings,
                                                             location->mapping_id)) == CODE_KERNEL)
        sample->mode = MODE_SYSTEM;
    uint64_t new_stacks = sample->stack - MIN_OF(sample->stack, stacks->stack_count);
    stacks->stack_count += (uint32_t)new_stacks;
    allowance_take(stacks->allowance, new_stacks * IMPORT_STACK_COST);
    return allowance_check(stacks->allowance, error);
}

void pprof_stacks_free(struct pprof_stacks *stacks) {
    map_free(&stacks->mappings);
    map_free(&stacks->locations);
    map_free(&stacks->functions);
    map_free(&stacks->objects);
    map_free(&stacks->frames);
    map_free(&stacks->demangled);
    arena_free(&stacks->names);
}
