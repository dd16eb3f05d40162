#include "recorder/modules.h"

#include "base/intern.h"
#include "base/text.h"
#include "base/units.h"
#include "object/kernel_symbols.h"
#include "object/symbolizer.h"
#include "os/clock.h"
#include "runtime/go_stepper.h"

#include <errno.h>

#define DELETED_SUFFIX " (deleted)"
#define KEEP_UNMAPPED (20 * SECOND)
#define KEEP_WHILE_FEW (180 * SECOND)

enum { SWEEP_MARGIN = 128, MISSING_LIMIT = 3 };

struct modules {
    struct runtime_host *host;
    struct line_namer *lines;
    const char *kallsyms; /* until it is read */
    struct kernel_symbols *kernel_symbols;
    VEC(struct module *) all;
    struct map by_identity; /* by a hash of path and build ID or inode */
    size_t sweep_at, missing;
    struct stepper dead_end;
    bool remembers_names;
};

static struct module *module_of(struct code *code) {
    return CONTAINER_OF(code, struct module, code);
}

static void note(const struct modules *modules, const char *text) {
    if (text)
        modules->host->note(modules->host, text);
}

static size_t name_in_binary(struct code *code, uint64_t offset,
                             const struct profile_location **locations) {
    struct module *module = module_of(code);
    struct line_namer *lines = module->owner->lines;
    if (!module->symbolizer) {
        module->symbolizer = symbolizer_new(module->binary);
        if (lines)
            module->lines = line_namer_add(lines, code, module->binary);
    }
    *locations = &module->location;
    bool named = symbolizer_function(module->symbolizer, offset, &module->location.function);
    if (lines && (symbolizer_may_have_lines(module->symbolizer) || line_namer_has_server(lines)))
        line_namer_ask(lines, module->lines, offset);
    for (const char *warning; (warning = symbolizer_take_warning(module->symbolizer));)
        note(module->owner, warning);
    return named;
}

void modules_remember_names(struct modules *modules) {
    modules->remembers_names = true;
}

static size_t name_nothing(struct code *code, uint64_t offset,
                           const struct profile_location **locations) {
    struct module *module = module_of(code);
    struct modules *modules = module->owner;
    /* A file from another machine may lack them all. */
    bool is_too_many =
        !modules->host->live && module->problem && ++modules->missing > MISSING_LIMIT;
    note(modules,
         is_too_many ? "more binaries are missing, and shown as offsets" : module->problem);
    free(module->problem);
    module->problem = NULL;
    return 0;
}

static size_t name_in_kernel(struct code *code, uint64_t offset,
                             const struct profile_location **locations) {
    struct module *module = module_of(code);
    struct modules *modules = module->owner;
    if (modules->kallsyms) {
        struct error error = {0};
        modules->kernel_symbols = kernel_symbols_load(modules->kallsyms, &error);
        modules->kallsyms = NULL;
        note(modules, modules->kernel_symbols ? NULL : error.message);
    }
    *locations = &module->location;
    return modules->kernel_symbols &&
           kernel_symbols_find(modules->kernel_symbols, offset, &module->location.function);
}

/* Without the file, nothing says whether the frame pointer is one. */
static enum step step_nowhere(struct stepper *stepper, struct walk *walk,
                              const struct code_range *range) {
    walk_emit(walk, range->code, walk_address(walk) - range->bias);
    return walk_stop(walk, TRUNCATION_NO_UNWIND_INFO);
}

static struct module *add_module(struct modules *modules, uint64_t identity, enum code_kind kind,
                                 const char *path, const char *build_id) {
    struct module *module = xcalloc(1, sizeof *module);
    module->owner = modules;
    module->path = xstrdup(path);
    module->build_id = xstrdup(build_id);
    module->stepper = &modules->dead_end;
    module->code = (struct code){
        {kind, ARCH_UNKNOWN, path_basename(module->path), module->path, module->build_id},
        name_nothing};
    vec_push(&modules->all, module);
    map_put_pointer(&modules->by_identity, identity, module);
    return module;
}

static void give_binary(struct module *module, struct binary *binary) {
    module->binary = binary;
    module->code.name = name_in_binary;
    module->code.names = module->owner->remembers_names ? &module->names : NULL;
    module->code.description.arch = binary_arch(binary);
    module->code.description.build_id = binary_build_id(binary);
    module->code.description.code = binary_image(binary, &module->code.description.code_size);
    module->table_stepper = binary_stepper_new(binary);
    struct stepper *go_stepper = go_stepper_new(binary, module->table_stepper);
    module->stepper = go_stepper ? go_stepper : module->table_stepper;
}

static uint64_t identity_of(const struct mapped_file *file) {
    bool narrow_vdso = text_equal(file->path, "[vdso]") && file->map->start <= UINT32_MAX;
    const uint64_t parts[] = {hash_bytes(file->path, strlen(file->path)),
                              hash_bytes(file->build_id, strlen(file->build_id)),
                              file->map->device,
                              file->map->inode,
                              narrow_vdso,
                              file->map->foreign,
                              file->map->is_driver};
    return hash_bytes(parts, sizeof parts);
}

static struct module *open_module(struct modules *modules, const struct mapped_file *file,
                                  uint64_t identity) {
    struct error error = {0};
    struct binary *binary = mapped_file_open(file, &error);
    if (!binary && error.errnum == ENOEXEC)
        return NULL;
    struct module *module = add_module(modules, identity, CODE_NATIVE, file->path, file->build_id);
    if (file->map->name)
        module->code.description.name = file->map->name;
    if (binary)
        give_binary(module, binary);
    else
        module->problem = xasprintf("%s: its code is shown as offsets", error.message);
    return module;
}

/* Events come in batches, and one look at the file serves all the mappings that came before it. */
static bool was_unchanged(struct module *module, uint64_t time) {
    if (time && time < module->last_checked)
        return true;
    uint64_t now = clock_monotonic();
    bool unchanged = binary_is_unchanged(module->binary);
    module->last_checked = unchanged ? now : 0;
    return unchanged;
}

static struct module *find_file(struct modules *modules, const struct mapped_file *file) {
    uint64_t identity = identity_of(file);
    struct module *module = map_get_pointer(&modules->by_identity, identity);
    if (module && module->binary && was_unchanged(module, file->time)) {
        module->mapped_again = true;
        return module;
    }
    /* While recording, one that could not be had may be within this process's reach. */
    return module && !module->binary && !modules->host->live ? module
                                                             : open_module(modules, file, identity);
}

struct module *modules_find(struct modules *modules, const struct raw_event *map, int parent_pid) {
    if (mapped_file_is_anonymous(map->map.path))
        return NULL;
    size_t length = strlen(map->map.path);
    char *path = xstrndup(map->map.path, text_ends_with(map->map.path, DELETED_SUFFIX)
                                             ? length - strlen(DELETED_SUFFIX)
                                             : length);
    struct buffer build_id = {0};
    buffer_append_hex(&build_id, map->map.build_id, map->map.build_id_size);
    struct mapped_file file = {&map->map, path, buffer_text(&build_id)};
    if (modules->host->live) {
        file.pid = (int)map->tid;
        file.parent_pid = parent_pid;
        file.time = map->was_running ? 0 : map->time;
    }
    struct module *module = find_file(modules, &file);
    if (module)
        module->last_mapped = map->time;
    vec_free(&build_id);
    free(path);
    return module;
}

struct module *modules_kernel(struct modules *modules, const char *name) {
    uint64_t identity = ~hash_bytes(name, strlen(name));
    struct module *module = map_get_pointer(&modules->by_identity, identity);
    if (!module) {
        module = add_module(modules, identity, CODE_KERNEL, name, "");
        module->code.name = name_in_kernel;
        module->code.description.arch = modules->host->live ? ARCH_HOST : ARCH_UNKNOWN;
    }
    return module;
}

struct module *modules_driver(struct modules *modules, const struct raw_map *map) {
    struct module *module = modules_find(modules, &(struct raw_event){RAW_MAP, .map = *map}, 0);
    if (module)
        module->code.description.kind = CODE_KERNEL;
    return module;
}

struct modules *modules_new(struct runtime_host *host, const char *kallsyms,
                            struct line_namer *lines) {
    struct modules *modules = xcalloc(1, sizeof *modules);
    *modules = (struct modules){host, lines, kallsyms, .sweep_at = SWEEP_MARGIN,
                                .dead_end = {step_nowhere}};
    return modules;
}

static void module_free(struct module *module) {
    if (module->stepper != module->table_stepper && module->stepper->free)
        module->stepper->free(module->stepper);
    if (module->table_stepper)
        module->table_stepper->free(module->table_stepper);
    name_memo_free(&module->names);
    line_source_free(module->lines);
    symbolizer_free(module->symbolizer);
    binary_free(module->binary);
    free(module->path);
    free(module->build_id);
    free(module->problem);
    free(module);
}

void modules_free(struct modules *modules) {
    vec_each (module, &modules->all)
        module_free(*module);
    vec_free(&modules->all);
    map_free(&modules->by_identity);
    kernel_symbols_free(modules->kernel_symbols);
    free(modules);
}

bool modules_sweep_is_due(const struct modules *modules) {
    return modules->all.count >= modules->sweep_at;
}

/* A compiler is mapped by nobody between two of its runs. */
static bool is_worth_keeping(const struct module *module, uint64_t now, bool many) {
    if (module->marked || module->code.description.kind == CODE_KERNEL)
        return true;
    return many ? module->mapped_again && module->last_mapped + KEEP_UNMAPPED > now
                : module->last_mapped + KEEP_WHILE_FEW > now;
}

void modules_sweep(struct modules *modules, uint64_t now) {
    bool many = modules_sweep_is_due(modules);
    struct map kept_identities = {0};
    map_each (entry, &modules->by_identity)
        if (is_worth_keeping(map_entry_pointer(entry), now, many))
            map_put(&kept_identities, entry->key, entry->value);
    map_free(&modules->by_identity);
    modules->by_identity = kept_identities;
    size_t kept = 0;
    vec_each (module, &modules->all) {
        if (is_worth_keeping(*module, now, many)) {
            (*module)->marked = false;
            modules->all.items[kept++] = *module;
        } else {
            module_free(*module);
        }
    }
    modules->all.count = kept;
    modules->sweep_at = kept + kept / 4 + SWEEP_MARGIN;
}
