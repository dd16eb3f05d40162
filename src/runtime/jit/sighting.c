#include "runtime/jit/sighting.h"

#include "base/text.h"
#include "base/units.h"
#include "object/elf_cfi.h"
#include "os/file.h"
#include "runtime/jit/dump_details.h"
#include "runtime/jit/script_name.h"

#define CODE_SIZE_LIMIT (4 * MIB)

/* How much of the code around a pc is looked at when its function is not known. */
enum { EXCERPT_BEFORE = 4096, EXCERPT_AFTER = 8 };

static bool is_path(const char *text) {
    uint32_t code_point = 0;
    size_t length = 0;
    for (const char *next = text; *next; next += length)
        if (!(length = utf8_decode(next, &code_point)) || code_point < ' ')
            return false;
    return strpbrk(text, "/:");
}

/* V8 gives the lines of inlined code without its functions, and some versions garble file names. A
 * function whose name has its file stays in that file. */
static void add_line(struct profile_location *location, const struct sighting *sighting) {
    const struct binding *binding = &sighting->binding;
    struct source_line line =
        dump_line_at(binding->dump, binding->detail, sighting->address, sighting->object->texts);
    if (!line.file)
        return;
    if (!*location->file && !sighting->binding.dump->of_v8)
        location->file = line.file;
    if (text_ends_with(line.file, location->file) || !is_path(line.file))
        location->line = line.line;
}

static size_t name_frame(struct code *code, uint64_t address,
                         const struct profile_location **locations) {
    struct jit_object *object = CONTAINER_OF(code, struct jit_object, code);
    const struct sighting *sighting = map_get_pointer(&object->sightings, address);
    const struct piece *piece = sighting ? sighting->binding.piece : object->piece;
    if (!piece)
        return 0;
    arena_free(object->texts);
    struct profile_location *location = &object->location;
    *location = script_name_parse(object->texts, piece->name);
    location->function.start = piece->start;
    location->function.size = piece->size;
    if (sighting && sighting->binding.doubtful)
        location->function.flags |= FUNCTION_DOUBTFUL;
    if (sighting && sighting->binding.detail)
        add_line(location, sighting);
    *locations = location;
    return 1;
}

struct jit_object *jit_object_new(struct piece *piece, enum arch arch, struct arena *texts) {
    struct jit_object *object = xcalloc(1, sizeof *object);
    object->code = (struct code){{CODE_JIT, arch, "[jit]"}, name_frame};
    object->piece = piece;
    object->texts = texts;
    if (piece)
        piece->users++;
    return object;
}

static void count_users(const struct binding *binding, int change) {
    if (binding->piece)
        binding->piece->users += change;
    if (binding->detail)
        binding->detail->users += change;
}

void jit_object_free(struct jit_object *object) {
    if (!object)
        return;
    map_each (entry, &object->sightings) {
        count_users(&((struct sighting *)map_entry_pointer(entry))->binding, -1);
        free(map_entry_pointer(entry));
    }
    if (object->piece)
        object->piece->users--;
    if (object->stepper)
        object->stepper->free(object->stepper);
    binary_free(object->table);
    map_free(&object->sightings);
    free((void *)object->code.description.code);
    free(object);
}

/* Room for the object's code; NULL if it needs none. */
static uint8_t *room_for_code(const struct jit_object *object) {
    bool wanted =
        object->piece && !object->code.description.code && object->piece->size <= CODE_SIZE_LIMIT;
    return wanted ? xmalloc(object->piece->size) : NULL;
}

static bool take_code(struct jit_object *object, uint8_t *bytes, bool filled) {
    struct profile_object *description = &object->code.description;
    if (!filled) {
        free(bytes);
        return false;
    }
    description->code = bytes;
    description->code_start = object->piece->start;
    description->code_size = object->piece->size;
    return true;
}

bool jit_object_read_dump(struct jit_object *object, const struct binding *binding) {
    const struct piece *detail = binding->detail;
    uint8_t *bytes = detail && detail->code_at ? room_for_code(object) : NULL;
    return take_code(object, bytes,
                     bytes && detail->size == object->piece->size &&
                         file_read_at(binding->dump->fd, detail->code_at, bytes, detail->size) ==
                             detail->size);
}

void jit_object_read_memory(struct jit_object *object, struct code_finder *finder) {
    uint8_t *bytes = room_for_code(object);
    take_code(object, bytes,
              bytes && finder->read(finder, object->piece->start, bytes, object->piece->size));
}

struct sighting *sighting_at(struct jit_object *object, uint64_t address, uint64_t time,
                             const struct binding *binding) {
    struct sighting *sighting = map_get_pointer(&object->sightings, address);
    if (!sighting) {
        sighting = xmemdup(&(struct sighting){object, address, time, time}, sizeof *sighting);
        map_put_pointer(&object->sightings, address, sighting);
        sighting_bind(sighting, binding);
    }
    return sighting;
}

bool sighting_bind(struct sighting *sighting, const struct binding *binding) {
    struct binding *old = &sighting->binding;
    bool changed = old->piece != binding->piece || old->detail != binding->detail ||
                   old->doubtful != binding->doubtful;
    count_users(binding, 1);
    count_users(old, -1);
    *old = *binding;
    return changed;
}

/* V8 and CPython are left out: their frames are known, and their tables have been wrong. */
static struct stepper *table_stepper(struct sighting *sighting, const struct walk *walk) {
    struct jit_object *object = sighting->object;
    const struct binding *binding = &sighting->binding;
    if (object->sought_table || !binding->detail || binding->piece != object->piece)
        return object->stepper;
    object->sought_table = true;
    if (script_name_dialect(binding->detail->name) != DIALECT_OTHER ||
        !(object->table = dump_unwind_table(binding->dump, binding->detail, walk->registers.arch)))
        return NULL;
    struct cfi_source *source = elf_cfi_new(object->table);
    struct cfi_row row;
    if (source->row(source, sighting->address, 0, &row))
        object->stepper = cfi_stepper_new(source);
    else
        source->free(source);
    return object->stepper;
}

static struct frame_rule rule_from_memory(const struct walk *walk, const struct code_range *range,
                                          const struct piece *piece) {
    uint8_t bytes[EXCERPT_BEFORE + EXCERPT_AFTER];
    uint64_t pc = walk->registers.pc, floor = MAX_OF(range->start, piece ? piece->start : 0);
    struct code_excerpt code = {bytes, pc - MIN_OF(pc - floor, (uint64_t)EXCERPT_BEFORE)};
    code.size = MIN_OF(pc + EXCERPT_AFTER, range->end) - code.start;
    code.from_entry = piece && code.start == piece->start;
    if (!walk->finder->read(walk->finder, code.start, bytes, code.size))
        code.size = 0;
    return frame_rule_of_code(walk, code);
}

static struct frame_rule make_rule(const struct sighting *sighting, const struct walk *walk,
                                   const struct code_range *range) {
    const struct piece *piece = sighting->binding.piece;
    const struct profile_object *kept = &sighting->object->code.description;
    struct frame_rule rule = {SHAPE_UNDECIDED};
    if (piece && script_name_dialect(piece->name) == DIALECT_PYTHON)
        rule = frame_rule_of_trampoline(walk, piece->start, piece->size);
    if (rule.shape)
        return rule;
    return kept->code ? frame_rule_of_code(walk, (struct code_excerpt){kept->code, kept->code_start,
                                                                       kept->code_size, true})
                      : rule_from_memory(walk, range, piece);
}

enum step sighting_step(struct sighting *sighting, struct walk *walk,
                        const struct code_range *range) {
    struct jit_object *object = sighting->object;
    struct stepper *stepper = table_stepper(sighting, walk);
    if (stepper) {
        struct code_range own = {object->piece->start, object->piece->start + object->piece->size,
                                 0, &object->code, stepper};
        return stepper->step(stepper, walk, &own);
    }
    walk_emit(walk, &object->code, sighting->address);
    struct frame_rule *rule = &sighting->rules[walk->interrupted];
    if (!rule->shape)
        *rule = make_rule(sighting, walk, range);
    return frame_rule_step(*rule, walk);
}
