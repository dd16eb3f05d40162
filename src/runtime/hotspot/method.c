#include "runtime/hotspot/method.h"

#include "os/clock.h"
#include "runtime/hotspot/encoding.h"

enum { HAS_LINES = 1, USUAL_SYMBOL_SIZE = 120 };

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

static const char *keep_name(struct vm *vm, struct cursor class_name, struct cursor method_name) {
    struct buffer text = {0};
    append_class_name(&text, class_name);
    buffer_append_text(&text, ".");
    append_java_text(&text, method_name);
    const char *name = vm_keep_text(vm, buffer_text(&text));
    vec_free(&text);
    return name;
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
    const char *file = vm_keep_text(vm, buffer_text(&text));
    vec_free(&text);
    return file;
}

/* A loader's record ends in the serial number that Flight Recorder knows it by, above some flags.
 * It tells a class from one of the same name that was loaded in its place. */
static uint64_t read_loader_serial(const struct vm *vm, uint64_t klass) {
    uint64_t loader = remote_field(vm->pid, klass, vm->layout.klass.loader);
    return remote_word(vm->pid, loader + vm->layout.sizes.loader - sizeof(uint64_t)) >> 16;
}

static bool read_names(struct vm *vm, uint64_t pool_address, uint64_t name_index,
                       struct method *method) {
    const struct layout *layout = &vm->layout;
    uint8_t pool_bytes[STRUCT_SIZE_LIMIT];
    struct cursor pool = remote_read(vm->pid, pool_address, pool_bytes, layout->sizes.pool);
    uint64_t klass = field_get(pool, layout->pool.holder);
    if (!klass)
        return false;
    method->pool_cache = field_get(pool, layout->pool.cache);
    method->loader_serial = read_loader_serial(vm, klass);
    struct buffer class_bytes = {0}, bytes = {0};
    struct cursor class_name =
        read_symbol(vm, remote_field(vm->pid, klass, layout->klass.name), &class_bytes);
    struct cursor name = read_pool_symbol(vm, pool_address, name_index, &bytes);
    if (class_name.left && name.left) {
        method->name = keep_name(vm, class_name, name);
        uint64_t file_index = field_get(pool, layout->pool.source_file_index);
        method->file =
            keep_file(vm, class_name, read_pool_symbol(vm, pool_address, file_index, &bytes));
    }
    vec_free(&class_bytes);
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

static struct method *read_current(struct vm *vm, uint64_t address, struct method *known) {
    struct method fresh = {{JAVA_OBJECT, name_interpreted}, .jdk = vm->layout.jdk};
    uint64_t now = clock_monotonic(), lines_end;
    if (!read_method(vm, address, &fresh, &lines_end))
        return NULL;
    if (known && is_same(known, &fresh)) {
        known->tenure.until = now;
        return known;
    }
    if (lines_end)
        fresh.lines = vm_copy(vm, fresh.bytecodes + fresh.bytecode_size, lines_end);
    fresh.tenure = tenure_begin(clock_monotonic(), vm_read_count(vm, FREEABLE_CLASSES));
    if (vm->gone)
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
    method = read_current(vm, address, method);
    return method && tenure_covers(&method->tenure, moment) ? method : NULL;
}

struct method *method_find(struct vm *vm, uint64_t address) {
    struct method *method = map_get_pointer(&vm->cache.methods, address);
    return method && vm_trusts(vm, FREEABLE_CLASSES, &method->tenure)
               ? method
               : method_read_again(vm, address);
}
