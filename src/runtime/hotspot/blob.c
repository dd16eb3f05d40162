#include "runtime/hotspot/blob.h"

#include "os/clock.h"
#include "os/process_memory.h"

enum { FRAME_WORD_LIMIT = 1 << 20 };

static void take_code_range(const struct layout *layout, struct cursor header, struct blob *blob) {
    if (layout->blob.code_begin.size) {
        blob->code_start = field_get(header, layout->blob.code_begin);
        blob->code_end = field_get(header, layout->blob.code_end);
    } else {
        blob->code_start = blob->start + field_get(header, layout->blob.code_offset);
        blob->code_end = blob->start + field_get(header, layout->blob.data_offset);
    }
}

static bool is_compiled(const struct layout *layout, struct cursor header) {
    return field_get(header, layout->blob.header_size) == layout->sizes.nmethod;
}

bool blob_read_header(struct vm *vm, uint64_t start, struct blob *blob,
                      uint8_t bytes[STRUCT_SIZE_LIMIT]) {
    const struct layout *layout = &vm->layout;
    /* A small stub may end sooner than a compiled method's header would. */
    memset(bytes, 0, layout->sizes.nmethod);
    size_t size = process_memory_read(vm->pid, start, bytes, layout->sizes.nmethod);
    struct cursor header = cursor_over(bytes, size);
    *blob = (struct blob){.vm = vm,
                          .start = start,
                          .end = start + field_get(header, layout->blob.size),
                          .name_address = field_get(header, layout->blob.name)};
    take_code_range(layout, header, blob);
    uint64_t frame_words = field_get(header, layout->blob.frame_size);
    blob->frame_size = frame_words < FRAME_WORD_LIMIT ? frame_words * sizeof(uint64_t) : 0;
    blob->frame_complete = blob->code_start + field_get_signed(header, layout->blob.frame_complete);
    if (is_compiled(layout, header)) {
        blob->compiled.id = (uint32_t)field_get(header, layout->nmethod.compile_id);
        blob->compiled.method = field_get(header, layout->nmethod.method);
    }
    return size >= layout->sizes.blob && start < blob->code_start &&
           blob->code_start <= blob->code_end && blob->code_end <= blob->end;
}

bool blob_is_same(const struct blob *a, const struct blob *b) {
    return a->start == b->start && a->end == b->end && a->name_address == b->name_address &&
           a->compiled.id == b->compiled.id && a->compiled.method == b->compiled.method;
}

/* Until JDK 22 the tables follow the code. */
static void read_inner_tables(struct blob *blob, struct cursor header) {
    const struct layout *layout = &blob->vm->layout;
    struct compiled *compiled = &blob->compiled;
    uint64_t methods = blob->start + field_get(header, layout->nmethod.metadata_offset),
             scopes = field_get(header, layout->nmethod.scopes_begin),
             pcs = blob->start + field_get(header, layout->nmethod.pcs_offset),
             end = blob->start + field_get(header, layout->nmethod.dependencies_offset);
    struct cursor tables = vm_copy(blob->vm, methods, end);
    compiled->methods = cursor_take(&tables, scopes - methods);
    compiled->scopes = cursor_take(&tables, pcs - scopes);
    compiled->pcs = tables;
    compiled->deopt_handlers[0] = field_get(header, layout->nmethod.deopt_begin);
    compiled->deopt_handlers[1] = field_get(header, layout->nmethod.deopt_mh_begin);
}

static struct cursor read_method_table(const struct blob *blob, struct cursor header) {
    const struct layout *layout = &blob->vm->layout;
    if (layout->nmethod.metadata_offset.size)
        return vm_copy(blob->vm,
                       blob->code_end + field_get(header, layout->nmethod.metadata_offset),
                       blob->end);
    uint64_t data = field_get(header, layout->blob.mutable_data);
    return vm_copy(blob->vm, data + field_get(header, layout->blob.relocation_size),
                   data + field_get(header, layout->blob.mutable_data_size));
}

static void read_outer_tables(struct blob *blob, struct cursor header) {
    const struct layout *layout = &blob->vm->layout;
    struct compiled *compiled = &blob->compiled;
    uint64_t data = field_get(header, layout->nmethod.immutable_data),
             pcs = field_get(header, layout->nmethod.pcs_offset);
    compiled->scopes = vm_copy(blob->vm, data + pcs,
                               data + field_get(header, layout->nmethod.immutable_data_size));
    compiled->pcs =
        cursor_take(&compiled->scopes, field_get(header, layout->nmethod.scopes_offset) - pcs);
    compiled->methods = read_method_table(blob, header);
    compiled->deopt_handlers[0] =
        blob->start + field_get_signed(header, layout->nmethod.deopt_offset);
    compiled->deopt_handlers[1] =
        blob->start + field_get_signed(header, layout->nmethod.deopt_mh_offset);
}

static bool read_compiled(struct blob *blob, struct cursor header) {
    const struct layout *layout = &blob->vm->layout;
    struct compiled *compiled = &blob->compiled;
    compiled->stubs = blob->start + field_get(header, layout->nmethod.stub_offset);
    compiled->original_pc_offset = field_get(header, layout->nmethod.original_pc_offset);
    if (layout->nmethod.immutable_data.size)
        read_outer_tables(blob, header);
    else
        read_inner_tables(blob, header);
    compiled->pc_count = compiled->pcs.left / layout->sizes.pc_desc;
    return !compiled->pcs.failed && !compiled->scopes.failed && !compiled->methods.failed;
}

bool blob_read_rest(struct blob *blob, const uint8_t bytes[STRUCT_SIZE_LIMIT]) {
    struct vm *vm = blob->vm;
    struct cursor header = cursor_over(bytes, vm->layout.sizes.nmethod);
    if (is_compiled(&vm->layout, header))
        return read_compiled(blob, header);
    char name[REMOTE_TEXT_SIZE] = "";
    process_memory_read(vm->pid, blob->name_address, name, sizeof name - 1);
    blob->name = vm_keep_text(vm, name);
    return *name;
}

static bool is_still_there(const struct blob *blob) {
    struct blob now;
    uint8_t header[STRUCT_SIZE_LIMIT];
    return blob_read_header(blob->vm, blob->start, &now, header) && blob_is_same(blob, &now);
}

struct cursor blob_machine_code(struct blob *blob) {
    if (!blob->machine_code_time) {
        blob->machine_code_time = clock_monotonic();
        struct cursor code = vm_copy(blob->vm, blob->code_start, blob->code_end);
        if (is_still_there(blob))
            blob->machine_code = code;
    }
    return blob->machine_code;
}

bool blob_refresh_machine_code(struct blob *blob, uint64_t time) {
    struct cursor code = blob->machine_code;
    if (blob_is_compiled(blob) || !code.left || blob->machine_code_time >= time || blob->vm->gone)
        return false;
    blob->machine_code_time = clock_monotonic();
    return !remote_read(blob->vm->pid, blob->code_start, (uint8_t *)code.next, code.left).failed;
}
