#include "analysis/symbols.h"

#include "analysis/short_name.h"
#include "base/text.h"

#include <inttypes.h>

/* Texts are ids in the table's `texts`. */
struct symbol_key {
    uint32_t name, module, kind;
    uint32_t binary; /* for code that only its address tells apart */
    /* Among namesakes in one module: the address of the file's path, or the start. */
    uint64_t origin;
};

struct function_facts {
    uint32_t name;
    bool may_be_local; /* other source files may have a function of the same name */
    const char *file;  /* of its lowest known address */
    uint64_t file_offset;
};

struct object_facts {
    uint32_t module, binary;
};

struct naming {
    struct name_table *table;
    const struct profile *profile;
    bool full_names;
    struct function_facts *functions;
    struct object_facts *objects;
    struct buffer text;
    /* By name and binary, then by name and module: what was seen first, and where they differ. */
    struct map first_file, first_start, has_namesakes;
};

static const char *text_of(const struct name_table *table, uint32_t id) {
    return intern_key(&table->texts, id).bytes;
}

static enum symbol_kind kind_of(const struct profile_object *object) {
    static const enum symbol_kind kinds[CODE_KIND_LIMIT] = {
        [CODE_NATIVE] = SYMBOL_NATIVE,
        [CODE_KERNEL] = SYMBOL_KERNEL,
        [CODE_JIT] = SYMBOL_JIT,
        [CODE_UNKNOWN] = SYMBOL_UNKNOWN,
        [CODE_TRUNCATED] = SYMBOL_TRUNCATED,
    };
    return kinds[object->kind];
}

static bool is_compiled(const struct profile_object *object) {
    return object->kind == CODE_NATIVE || object->kind == CODE_KERNEL;
}

static uint32_t shown_name(struct naming *naming, const struct profile_function *function,
                           bool has_clones) {
    const char *name = function->name;
    if (naming->full_names || function->flags & FUNCTION_UNNAMED)
        return intern_text(&naming->table->texts, name);
    if (*function->short_name)
        return intern_text(&naming->table->texts, function->short_name);
    naming->text.count = 0;
    append_short_name(&naming->text, name,
                      has_clones ? length_without_clone_suffix(name) : strlen(name));
    return intern_text(&naming->table->texts, buffer_text(&naming->text));
}

static bool may_be_local(const char *name) {
    return !strpbrk(name, ":@") || strstr(name, "(anonymous namespace)");
}

/* A script's functions are told apart by where they begin, with which their full names end. */
static void learn_script_place(struct naming *naming, const struct profile_frame *frame,
                               const char *full_name, struct function_facts *facts) {
    const char *file = frame->places[frame->place_count - 1].file;
    const char *place = *file ? strstr(full_name, file) : NULL;
    if (place) {
        facts->file = text_of(naming->table, intern_text(&naming->table->texts, place));
        facts->may_be_local = true;
    }
}

static void learn_function(struct naming *naming, const struct profile_frame *frame,
                           const struct label *label) {
    struct function_facts *facts = &naming->functions[label->function];
    if (!facts->name) {
        const struct profile_function *function =
            &naming->profile->functions.items[label->function];
        /* In Go, main.cold is a function of its own. */
        bool is_c_like = is_compiled(&naming->profile->objects.items[frame->object]) &&
                         !text_ends_with(label->file, ".go");
        facts->name = shown_name(naming, function, is_c_like);
        facts->may_be_local = is_c_like && !(function->flags & FUNCTION_UNNAMED) &&
                              may_be_local(text_of(naming->table, facts->name));
        if (naming->profile->objects.items[frame->object].kind == CODE_JIT)
            learn_script_place(naming, frame, function->name, facts);
    }
    if (*label->file && (!facts->file || frame->offset < facts->file_offset)) {
        facts->file = label->file;
        facts->file_offset = frame->offset;
    }
}

static void add_labels(struct naming *naming, uint32_t id) {
    const struct profile_frame *frame = &naming->profile->frames.items[id];
    for (uint32_t i = frame->place_count; i-- > 0;) {
        const struct profile_place *place = &frame->places[i];
        struct label label = {
            .frame = id,
            .function = place->function,
            .line = place->line,
            .file = source_path_tidy(&naming->table->paths, place->file),
            .inlined = i + 1 < frame->place_count,
        };
        learn_function(naming, frame, &label);
        vec_push(&naming->table->labels, label);
    }
}

static const struct object_facts *object_of(const struct naming *naming,
                                            const struct label *label) {
    return &naming->objects[naming->profile->frames.items[label->frame].object];
}

/* A real function may hold lines of several files, yet must not fall apart. NULL if unknown. */
static const char *home_file(const struct naming *naming, const struct label *label) {
    if (label->inlined)
        return *label->file ? label->file : NULL;
    return naming->functions[label->function].file;
}

static bool differs_from_first(struct map *firsts, uint64_t key, uint64_t value) {
    return value && map_get_or_put(firsts, key, value) != value;
}

/* One name is several functions if one binary has it in two source files or, without debug
 * information, at two addresses. */
static void look_for_namesakes(struct naming *naming, const struct label *label) {
    const struct function_facts *facts = &naming->functions[label->function];
    if (!facts->may_be_local)
        return;
    const struct profile_function *function = &naming->profile->functions.items[label->function];
    const struct object_facts *object = object_of(naming, label);
    const char *file = home_file(naming, label);
    bool differs;
    if (!file) {
        uint32_t full_name = intern_text(&naming->table->texts, function->name);
        differs = differs_from_first(&naming->first_start, map_pair(full_name, object->binary),
                                     function->start);
    } else {
        differs = !strstr(function->name, ".cold") &&
                  differs_from_first(&naming->first_file, map_pair(facts->name, object->binary),
                                     (uintptr_t)file);
    }
    if (differs)
        map_put(&naming->has_namesakes, map_pair(facts->name, object->module), true);
}

static uint32_t find_symbol(struct name_table *table, const struct symbol_key *key,
                            const char *full_name) {
    uint32_t id = intern_bytes(&table->keys, key, sizeof *key) - 1;
    if (id < table->symbols.count)
        return id;
    uint64_t side = map_pair(key->name, key->kind == SYMBOL_KERNEL);
    struct symbol symbol = {
        .name = text_of(table, key->name),
        .full_name = full_name,
        .module = text_of(table, key->module),
        .qualifier = "",
        .kind = key->kind,
        .namesake = (uint32_t)map_get_or_put(&table->namesakes, side, id + 1) - 1,
    };
    vec_push(&table->symbols, symbol);
    return id;
}

static const char *qualifier_of(struct naming *naming, const char *file, uint64_t start) {
    if (file)
        return path_basename(file);
    naming->text.count = 0;
    buffer_printf(&naming->text, "0x%" PRIx64, start);
    return text_of(naming->table, intern_text(&naming->table->texts, buffer_text(&naming->text)));
}

static void bind_symbol(struct naming *naming, struct label *label) {
    const struct profile *profile = naming->profile;
    const struct profile_function *function = &profile->functions.items[label->function];
    const struct object_facts *object = object_of(naming, label);
    struct symbol_key key = {
        .name = naming->functions[label->function].name,
        .module = object->module,
        .kind = kind_of(&profile->objects.items[profile->frames.items[label->frame].object]),
    };
    const char *file = home_file(naming, label);
    if (map_get(&naming->has_namesakes, map_pair(key.name, key.module)))
        key.origin = file ? (uintptr_t)file : function->start;
    if (function->flags & FUNCTION_UNNAMED || (key.origin && !file))
        key.binary = object->binary;
    label->symbol = find_symbol(naming->table, &key, function->name);
    struct symbol *symbol = &naming->table->symbols.items[label->symbol];
    symbol->flags |= function->flags;
    if (key.origin && !*symbol->qualifier)
        symbol->qualifier = qualifier_of(naming, file, function->start);
}

static void learn_objects(struct naming *naming) {
    struct intern_table *texts = &naming->table->texts;
    for (size_t i = 0; i < naming->profile->objects.count; i++) {
        const struct profile_object *object = &naming->profile->objects.items[i];
        const char *identity = *object->build_id ? object->build_id
                               : *object->path   ? object->path
                                                 : object->name;
        naming->objects[i] = (struct object_facts){
            .module = intern_text(texts, object->kind == CODE_TRUNCATED ? "" : object->name),
            .binary = intern_text(texts, object->kind == CODE_TRUNCATED ? "" : identity),
        };
    }
}

void name_table_fill(struct name_table *table, const struct profile *profile, bool full_names) {
    struct naming naming = {
        .table = table,
        .profile = profile,
        .full_names = full_names,
        .functions = xcalloc(profile->functions.count + 1, sizeof *naming.functions),
        .objects = xcalloc(profile->objects.count + 1, sizeof *naming.objects),
    };
    learn_objects(&naming);
    for (uint32_t frame = 0; frame < profile->frames.count; frame++) {
        vec_push(&table->first_label, (uint32_t)table->labels.count);
        add_labels(&naming, frame);
    }
    vec_push(&table->first_label, (uint32_t)table->labels.count);
    vec_each (label, &table->labels)
        look_for_namesakes(&naming, label);
    vec_each (label, &table->labels)
        bind_symbol(&naming, label);
    free(naming.functions);
    free(naming.objects);
    vec_free(&naming.text);
    map_free(&naming.first_file);
    map_free(&naming.first_start);
    map_free(&naming.has_namesakes);
}

uint32_t name_table_add_label(struct name_table *table, const char *name, enum symbol_kind kind) {
    struct symbol_key key = {.name = intern_text(&table->texts, name), .kind = kind};
    key.module = intern_text(&table->texts, "");
    struct label label = {
        .symbol = find_symbol(table, &key, text_of(table, key.name)),
        .frame = NO_FRAME,
        .file = source_path_tidy(&table->paths, ""),
    };
    vec_push(&table->labels, label);
    return (uint32_t)table->labels.count - 1;
}

void name_table_free(struct name_table *table) {
    vec_free(&table->symbols);
    vec_free(&table->labels);
    vec_free(&table->first_label);
    intern_table_free(&table->texts);
    intern_table_free(&table->keys);
    map_free(&table->namesakes);
    source_paths_free(&table->paths);
}
