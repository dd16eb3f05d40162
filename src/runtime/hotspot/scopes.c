#include "runtime/hotspot/scopes.h"

#include "base/search.h"
#include "runtime/hotspot/encoding.h"
#include "runtime/hotspot/method.h"

enum { NO_SCOPE = 0, INLINING_DEPTH_LIMIT = 256 };

struct record {
    uint64_t end;
    uint32_t scope;
};

static struct record record_at(const struct blob *blob, size_t index) {
    const struct layout *layout = &blob->vm->layout;
    struct cursor record = cursor_at(blob->compiled.pcs, index * layout->sizes.pc_desc);
    return (struct record){blob->code_start + field_get_signed(record, layout->pc_desc.pc_offset),
                           (uint32_t)field_get(record, layout->pc_desc.scope_offset)};
}

static struct record record_of(const struct blob *blob, uint64_t address) {
    size_t before = COUNT_WHILE(blob->compiled.pc_count, i, record_at(blob, i).end <= address);
    /* The prologue is the method's own, whatever comes next. */
    if (before == blob->compiled.pc_count || address + 1 < blob->frame_complete)
        return (struct record){0, NO_SCOPE};
    return record_at(blob, before);
}

bool scopes_has_record(const struct blob *blob, uint64_t address) {
    struct record record = record_of(blob, address - 1);
    return record.end == address && record.scope != NO_SCOPE;
}

static bool locate(const struct blob *blob, uint64_t method_address, uint32_t bytecode,
                   struct profile_location *location) {
    const struct method *method = method_find(blob->vm, method_address);
    if (method)
        *location = method_location(method, bytecode);
    return method;
}

/* A scope is its caller's offset, its method's index from 1, and its bytecode's index from 1; that
 * is 0 on entry to the method. Gives 0 on failure. */
static size_t decode(const struct blob *blob, uint32_t offset, struct profile_location *locations) {
    if (offset == NO_SCOPE)
        return locate(blob, blob->compiled.method, UNKNOWN_BYTECODE, locations);
    unsigned jdk = blob->vm->layout.jdk;
    size_t count = 0;
    for (; offset != NO_SCOPE; count++) {
        struct cursor scope = cursor_at(blob->compiled.scopes, offset);
        offset = packed_number(&scope, jdk);
        uint64_t index = packed_number(&scope, jdk) - 1;
        uint32_t bytecode = packed_number(&scope, jdk);
        struct cursor method = cursor_at(blob->compiled.methods, index * sizeof(uint64_t));
        if (scope.failed || count == INLINING_DEPTH_LIMIT ||
            !locate(blob, cursor_u64(&method), bytecode - (bytecode > 0), &locations[count]))
            return 0;
    }
    return count;
}

static const struct scope *add_scope(struct blob *blob, uint32_t offset) {
    struct profile_location locations[INLINING_DEPTH_LIMIT];
    size_t count = decode(blob, offset, locations);
    if (!count)
        return NULL;
    locations[count - 1].function.size = blob->code_end - blob->code_start;
    struct scope *scope = vm_allocate(blob->vm, sizeof *scope + count * sizeof *locations);
    scope->blob = blob;
    scope->count = count;
    memcpy(scope->locations, locations, count * sizeof *locations);
    map_put_pointer(&blob->vm->cache.scopes, map_pair(blob->compiled.id, offset), scope);
    return scope;
}

const struct scope *scopes_find(struct blob *blob, uint64_t address, bool *ends_record) {
    struct record record = record_of(blob, address);
    *ends_record = record.end == address + 1 && record.scope != NO_SCOPE;
    const struct scope *scope =
        map_get_pointer(&blob->vm->cache.scopes, map_pair(blob->compiled.id, record.scope));
    return scope && scope->blob == blob ? scope : add_scope(blob, record.scope);
}

size_t scopes_name(struct code *code, uint64_t offset, const struct profile_location **locations) {
    struct blob *blob = CONTAINER_OF(code, struct blob, code);
    bool ends_record;
    const struct scope *scope = scopes_find(blob, blob->code_start + offset, &ends_record);
    *locations = scope ? scope->locations : NULL;
    return scope ? scope->count : 0;
}
