#include "runtime/hotspot/method.h"

#include "os/clock.h"
#include "runtime/hotspot/encoding.h"

enum { HAS_LINES = 1, USUAL_SYMBOL_SIZE = 120 };

/* What the methods of a class share. */
struct java_class {
    const char *name, *file;
    uint64_t loader_serial, pool_cache;
    uint64_t read_at;
    /* Of unloadings, when it was on a stack; it may be dead when it is read. */
    uint64_t count_alive;
};

/* Reads a symbol's text into `bytes`, which most often takes one read. */
static struct cursor read_symbol(const struct vm *vm, uint64_t address, struct buffer *bytes) {
    const struct layout *layout = &vm->layout;
    vec_resize(bytes, USUAL_SYMBOL_SIZE);
    struct cursor symbol = remote_read(vm->pid, address, bytes->items, bytes->count);
    uint16_t length = symbol.failed ? remote_field(vm->pid, address, layout->symbol.length)
                                    : field_get(symbol, layout->symbol.length);
    symbol = cursor_at(symbol, layout->symbol.body.offset);
    if (length <= symbol.left)
        return cursor_take(&symbol, length);
    vec_resize(bytes, length);
    return remote_read(vm->pid, address + layout->symbol.body.offset, bytes->items, length);
}

static struct cursor read_pool_symbol(const struct vm *vm, uint64_t pool, uint64_t index,
                                      struct buffer *bytes) {
    if (!index)
        return (struct cursor){0};
    uint64_t slot = pool + vm->layout.sizes.pool + index * sizeof(uint64_t);
    return read_symbol(vm, remote_word(vm->pid, slot), bytes);
}

static const char *keep_and_free(struct vm *vm, struct buffer *text) {
    const char *kept = vm_keep_text(vm, buffer_text(text));
    vec_free(text);
    return kept;
}

static const char *keep_class_name(struct vm *vm, struct cursor name) {
    struct buffer text = {0};
    append_class_name(&text, name);
    return keep_and_free(vm, &text);
}

static const char *keep_method_name(struct vm *vm, const char *class_name, struct cursor name) {
    struct buffer text = {0};
    buffer_append_text(&text, class_name);
    buffer_append_text(&text, ".");
    append_java_text(&text, name);
    return keep_and_free(vm, &text);
}

/* A class file gives no folder; that of its package is where sources are kept. */
static const char *keep_file(struct vm *vm, struct cursor class_name, struct cursor file_name) {
    if (!file_name.left)
        return "";
    while (class_name.left && class_name.next[class_name.left - 1] != '/')
        class_name.left--;
    struct buffer text = {0};
    append_java_text(&text, class_name);
    append_java_text(&text, file_name);
    return keep_and_free(vm, &text);
}

/* A loader's record ends in the serial number that Flight Recorder knows it by, above some flags.
 * It tells a class from one of the same name that was loaded in its place. */
static uint64_t read_loader_serial(const struct vm *vm, uint64_t klass) {
    uint64_t loader = remote_field(vm->pid, klass, vm->layout.klass.loader);
    return remote_word(vm->pid, loader + vm->layout.sizes.loader - sizeof(uint64_t)) >> 16;
}

static uint64_t latest_count(const struct vm *vm) {
    return turnover_count(&vm->counts[FREEABLE_CLASSES].history);
}

static bool read_class(struct vm *vm, uint64_t pool_address, struct java_class *class) {
    const struct layout *layout = &vm->layout;
    *class = (struct java_class){.read_at = clock_monotonic(),
                                 .count_alive = vm->counts[FREEABLE_CLASSES].moment.low};
    uint8_t pool_bytes[STRUCT_SIZE_LIMIT];
    struct cursor pool = remote_read(vm->pid, pool_address, pool_bytes, layout->sizes.pool);
    uint64_t klass = field_get(pool, layout->pool.holder);
    if (!klass)
        return false;
    class->pool_cache = field_get(pool, layout->pool.cache);
    class->loader_serial = read_loader_serial(vm, klass);
    struct buffer name_bytes = {0}, file_bytes = {0};
    struct cursor name =
        read_symbol(vm, remote_field(vm->pid, klass, layout->klass.name), &name_bytes);
    if (name.left) {
        uint64_t file_index = field_get(pool, layout->pool.source_file_index);
        class->name = keep_class_name(vm, name);
        class->file =
            keep_file(vm, name, read_pool_symbol(vm, pool_address, file_index, &file_bytes));
    }
    vec_free(&name_bytes);
    vec_free(&file_bytes);
    return class->name;
}

/* A class is read once for all its methods, while nothing is unloaded. Until it has been linked it
 * has no cache. */
static const struct java_class *find_class(struct vm *vm, uint64_t pool) {
    struct java_class *class = map_get_pointer(&vm->cache.classes, pool), fresh;
    if (class && class->pool_cache && class->count_alive == latest_count(vm) &&
        clock_monotonic() - class->read_at < TRUST_TIME)
        return class;
    if (!read_class(vm, pool, &fresh))
        return NULL;
    if (!class)
        map_put_pointer(&vm->cache.classes, pool, class = vm_allocate(vm, sizeof fresh));
    *class = fresh;
    return class;
}

static bool read_names(struct vm *vm, uint64_t pool, uint64_t name_index, struct method *method) {
    const struct java_class *class = find_class(vm, pool);
    if (!class)
        return false;
    method->file = class->file;
    method->loader_serial = class->loader_serial;
    method->pool_cache = class->pool_cache;
    struct buffer bytes = {0};
    struct cursor name = read_pool_symbol(vm, pool, name_index, &bytes);
    if (name.left)
        method->name = keep_method_name(vm, class->name, name);
    vec_free(&bytes);
    return method->name;
}

/* Reads all but the line table, which ends by `*lines_end`; that is 0 if there is none. */
static bool read_method(struct vm *vm, uint64_t address, struct method *method,
                        uint64_t *lines_end) {
    const struct layout *layout = &vm->layout;
    uint8_t bytes[STRUCT_SIZE_LIMIT];
    uint64_t start = remote_field(vm->pid, address, layout->method.constant_part);
    struct cursor part = remote_read(vm->pid, start, bytes, layout->sizes.const_method);
    method->bytecodes = start + layout->sizes.const_method;
    method->bytecode_size = (uint32_t)field_get(part, layout->method.code_size);
    bool has_lines = field_get(part, layout->method.flags) & HAS_LINES;
    *lines_end = has_lines ? start + field_get(part, layout->method.size) * sizeof(uint64_t) : 0;
    return !part.failed && read_names(vm, field_get(part, layout->method.pool),
                                      field_get(part, layout->method.name_index), method);
}

static bool is_same(const struct method *a, const struct method *b) {
    return a->name == b->name && a->loader_serial == b->loader_serial &&
           a->bytecodes == b->bytecodes && a->bytecode_size == b->bytecode_size &&
           a->pool_cache == b->pool_cache;
}

struct profile_location method_location(const struct method *method, uint32_t bytecode) {
    uint32_t line =
        bytecode == UNKNOWN_BYTECODE ? 0 : line_of_bytecode(method->lines, method->jdk, bytecode);
    return (struct profile_location){{method->name, method->name}, method->file, line};
}

static size_t name_interpreted(struct code *code, uint64_t offset,
                               const struct profile_location **locations) {
    struct method *method = CONTAINER_OF(code, struct method, code);
    method->named = method_location(method, (uint32_t)offset);
    *locations = &method->named;
    return 1;
}

/* Fails if a class is unloaded meanwhile: the parts might then be of different classes. */
static struct method *read_current(struct vm *vm, uint64_t address, struct method *known) {
    struct method fresh = {{JAVA_OBJECT, name_interpreted}, .jdk = vm->layout.jdk};
    uint64_t now = clock_monotonic(), count = latest_count(vm), lines_end;
    if (!read_method(vm, address, &fresh, &lines_end))
        return NULL;
    if (known && is_same(known, &fresh)) {
        if (vm_read_count(vm, FREEABLE_CLASSES) != count)
            return NULL;
        known->tenure.until = now;
        return known;
    }
    if (lines_end)
        fresh.lines = vm_copy(vm, fresh.bytecodes + fresh.bytecode_size, lines_end);
    fresh.tenure = tenure_begin(clock_monotonic(), vm_read_count(vm, FREEABLE_CLASSES));
    if (vm->gone || latest_count(vm) != count)
        return NULL;
    struct method *method = memcpy(vm_allocate(vm, sizeof fresh), &fresh, sizeof fresh);
    map_put_pointer(&vm->cache.methods, address, method);
    return method;
}

struct method *method_read_again(struct vm *vm, uint64_t address) {
    struct method *method = map_get_pointer(&vm->cache.methods, address);
    const struct moment *moment = &vm->counts[FREEABLE_CLASSES].moment;
    if (vm->gone || (method && moment->time <= method->tenure.until))
        return NULL;
    uint64_t count = latest_count(vm);
    struct method *current = read_current(vm, address, method);
    if (!current && latest_count(vm) != count)
        current = read_current(vm, address, method);
    return current && tenure_covers(&current->tenure, moment) ? current : NULL;
}

struct method *method_find(struct vm *vm, uint64_t address) {
    struct method *method = map_get_pointer(&vm->cache.methods, address);
    return method && vm_trusts(vm, FREEABLE_CLASSES, &method->tenure, TRUST_TIME)
               ? method
               : method_read_again(vm, address);
}
