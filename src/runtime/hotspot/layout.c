#include "runtime/hotspot/layout.h"

#include "base/intern.h"
#include "base/text.h"

#include <stdio.h>

enum { ENTRY_LIMIT = 16384 };

#define AT(member) offsetof(struct layout, member)

struct wanted {
    const char *name;
    size_t place;
    uint8_t since, before; /* the releases that must have it; 0 for no bound */
};

static const struct wanted wanted_fields[] = {
    {"Abstract_VM_Version::_vm_major_version", AT(statics.jdk)},
    {"CodeCache::_heaps", AT(statics.code_heaps)},
    {"AbstractInterpreter::_code", AT(statics.interpreter)},
    {"StubRoutines::_call_stub_return_address", AT(statics.call_stub_return)},
    {"JVMFlag::flags", AT(statics.flags)},
    {"JVMFlag::numFlags", AT(statics.flag_count)},
    {"Universe::_collectedHeap", AT(statics.java_heap)},
    {"GrowableArrayBase::_len", AT(array.length)},
    {"GrowableArray<int>::_data", AT(array.items)},
    {"CodeHeap::_memory", AT(heap.memory)},
    {"CodeHeap::_segmap", AT(heap.segment_map)},
    {"CodeHeap::_log2_segment_size", AT(heap.segment_shift)},
    {"VirtualSpace::_low_boundary", AT(heap.start)},
    {"VirtualSpace::_high_boundary", AT(heap.end)},
    {"HeapBlock::Header::_used", AT(heap.block_used)},
    {"StubQueue::_stub_buffer", AT(interpreter.start)},
    {"StubQueue::_buffer_limit", AT(interpreter.size)},
    {"CodeBlob::_name", AT(blob.name)},
    {"CodeBlob::_size", AT(blob.size)},
    {"CodeBlob::_header_size", AT(blob.header_size)},
    {"CodeBlob::_frame_size", AT(blob.frame_size)},
    {"CodeBlob::_frame_complete_offset", AT(blob.frame_complete)},
    {"CodeBlob::_code_begin", AT(blob.code_begin), .before = 23},
    {"CodeBlob::_code_end", AT(blob.code_end), .before = 23},
    {"CodeBlob::_code_offset", AT(blob.code_offset), .since = 23},
    {"CodeBlob::_data_offset", AT(blob.data_offset), .since = 23},
    {"CodeBlob::_mutable_data", AT(blob.mutable_data), .since = 25},
    {"CodeBlob::_mutable_data_size", AT(blob.mutable_data_size), .since = 25},
    {"CodeBlob::_relocation_size", AT(blob.relocation_size), .since = 25},
    {"CompiledMethod::_method", AT(nmethod.method), .before = 23},
    {"nmethod::_method", AT(nmethod.method), .since = 23},
    {"nmethod::_compile_id", AT(nmethod.compile_id)},
    {"nmethod::_stub_offset", AT(nmethod.stub_offset)},
    {"nmethod::_orig_pc_offset", AT(nmethod.original_pc_offset)},
    {"nmethod::_scopes_pcs_offset", AT(nmethod.pcs_offset)},
    {"nmethod::_metadata_offset", AT(nmethod.metadata_offset), .before = 25},
    {"CompiledMethod::_scopes_data_begin", AT(nmethod.scopes_begin), .before = 23},
    {"nmethod::_dependencies_offset", AT(nmethod.dependencies_offset), .before = 23},
    {"CompiledMethod::_deopt_handler_begin", AT(nmethod.deopt_begin), .before = 23},
    {"CompiledMethod::_deopt_mh_handler_begin", AT(nmethod.deopt_mh_begin), .before = 23},
    {"nmethod::_immutable_data", AT(nmethod.immutable_data), .since = 23},
    {"nmethod::_immutable_data_size", AT(nmethod.immutable_data_size), .since = 23},
    {"nmethod::_scopes_data_offset", AT(nmethod.scopes_offset), .since = 23},
    {"nmethod::_deopt_handler_offset", AT(nmethod.deopt_offset), .since = 23},
    {"nmethod::_deopt_mh_handler_offset", AT(nmethod.deopt_mh_offset), .since = 23},
    {"PcDesc::_pc_offset", AT(pc_desc.pc_offset)},
    {"PcDesc::_scope_decode_offset", AT(pc_desc.scope_offset)},
    {"Method::_constMethod", AT(method.constant_part)},
    {"ConstMethod::_constants", AT(method.pool)},
    {"ConstMethod::_constMethod_size", AT(method.size)},
    {"ConstMethod::_flags", AT(method.flags), .before = 21},
    {"ConstMethod::_flags._flags", AT(method.flags), .since = 21},
    {"ConstMethod::_code_size", AT(method.code_size)},
    {"ConstMethod::_name_index", AT(method.name_index)},
    {"ConstantPool::_pool_holder", AT(pool.holder)},
    {"ConstantPool::_cache", AT(pool.cache)},
    {"ConstantPool::_source_file_name_index", AT(pool.source_file_index)},
    {"Klass::_name", AT(klass.name)},
    {"Klass::_class_loader_data", AT(klass.loader)},
    {"Symbol::_length", AT(symbol.length)},
    {"Symbol::_body[0]", AT(symbol.body)},
    {"JVMFlag::_name", AT(flag.name)},
    {"JVMFlag::_addr", AT(flag.address)},
    {"CollectedHeap::_total_collections", AT(collections)},
};

static const struct wanted wanted_sizes[] = {
    {"HeapBlock", AT(sizes.heap_block)},     {"CodeBlob", AT(sizes.blob)},
    {"nmethod", AT(sizes.nmethod)},          {"PcDesc", AT(sizes.pc_desc)},
    {"ConstMethod", AT(sizes.const_method)}, {"ConstantPool", AT(sizes.pool)},
    {"ClassLoaderData", AT(sizes.loader)},   {"JVMFlag", AT(sizes.flag)},
};

/* Both tables, by "Type" and "Type::field". */
struct tables {
    struct page_reader reader;
    struct intern_table names;
    VEC(struct field) entries; /* by the name's id; a type has its size as the offset */
};

static struct field find(const struct tables *tables, const char *name) {
    uint32_t id = intern_find(&tables->names, name, strlen(name));
    return id ? tables->entries.items[id] : (struct field){0};
}

static void add(struct tables *tables, const char *name, struct field entry) {
    uint32_t id = intern_text(&tables->names, name);
    vec_resize(&tables->entries, intern_count(&tables->names) + 1);
    tables->entries.items[id] = entry;
}

/* What is no number counts as a word: a pointer, or a structure that is only wanted for its place.
 */
static uint8_t size_of_type(const struct tables *tables, const char *name) {
    uint64_t size = find(tables, name).offset;
    return size && size < sizeof(uint64_t) ? (uint8_t)size : sizeof(uint64_t);
}

static void add_field(struct tables *tables, const char *type, uint64_t entry,
                      const uint64_t *offsets) {
    struct page_reader *reader = &tables->reader;
    char text[REMOTE_TEXT_SIZE], name[2 * REMOTE_TEXT_SIZE + 2];
    snprintf(name, sizeof name, "%s::%s", type,
             page_reader_text(reader, entry + offsets[ENTRY_FIELD], text));
    uint64_t address = page_reader_word(reader, entry + offsets[ENTRY_ADDRESS]);
    uint64_t offset = address ? address : page_reader_word(reader, entry + offsets[ENTRY_VALUE]);
    page_reader_text(reader, entry + offsets[ENTRY_FIELD_TYPE], text);
    add(tables, name, (struct field){offset, size_of_type(tables, text)});
}

static void read_table(struct tables *tables, const struct vm_symbols *symbols,
                       enum vm_table table) {
    struct page_reader *reader = &tables->reader;
    uint64_t values[TABLE_VARIABLE_COUNT];
    for (size_t i = 0; i < COUNT_OF(values); i++)
        values[i] = page_reader_word(reader, symbols->tables[table][i]);
    char type[REMOTE_TEXT_SIZE];
    for (uint64_t i = 0; i < ENTRY_LIMIT; i++) {
        uint64_t entry = values[TABLE_START] + i * values[TABLE_STRIDE];
        if (!*page_reader_text(reader, entry + values[ENTRY_TYPE], type))
            break;
        if (table == TABLE_FIELDS)
            add_field(tables, type, entry, values);
        else
            add(tables, type,
                (struct field){page_reader_word(reader, entry + values[ENTRY_VALUE])});
    }
}

static bool take_fields(const struct tables *tables, struct layout *layout, struct error *error) {
    for (const struct wanted *wanted = wanted_fields;
         wanted < wanted_fields + COUNT_OF(wanted_fields); wanted++) {
        if (layout->jdk < wanted->since || (wanted->before && layout->jdk >= wanted->before))
            continue;
        struct field field = find(tables, wanted->name);
        if (!field.size)
            return error_set(error, "its tables lack %s", wanted->name);
        memcpy((char *)layout + wanted->place, &field, sizeof field);
    }
    return true;
}

static bool take_sizes(const struct tables *tables, struct layout *layout, struct error *error) {
    for (size_t i = 0; i < COUNT_OF(wanted_sizes); i++) {
        uint64_t size = find(tables, wanted_sizes[i].name).offset;
        if (size < sizeof(uint64_t) || size > STRUCT_SIZE_LIMIT)
            return error_set(error, "its tables lack the size of %s", wanted_sizes[i].name);
        memcpy((char *)layout + wanted_sizes[i].place, &size, sizeof size);
    }
    return true;
}

static bool take_release(const struct tables *tables, struct layout *layout, struct error *error) {
    layout->jdk = (unsigned)remote_field(tables->reader.pid, 0, find(tables, wanted_fields->name));
    if (!layout->jdk)
        return error_set(error, "it does not describe itself as HotSpot does");
    if (layout->jdk < OLDEST_JDK || layout->jdk > NEWEST_JDK)
        return error_set(error, "it is not of JDK %d to %d", OLDEST_JDK, NEWEST_JDK);
    return true;
}

bool layout_read(int pid, const struct vm_symbols *symbols, struct layout *layout,
                 struct error *error) {
    struct tables tables = {{pid}};
    read_table(&tables, symbols, TABLE_TYPES);
    read_table(&tables, symbols, TABLE_FIELDS);
    *layout = (struct layout){0};
    bool known = take_release(&tables, layout, error) && take_fields(&tables, layout, error) &&
                 take_sizes(&tables, layout, error);
    page_reader_free(&tables.reader);
    intern_table_free(&tables.names);
    vec_free(&tables.entries);
    return known;
}

bool layout_flag_is_set(int pid, const struct layout *layout, const char *name) {
    struct page_reader reader = {pid};
    uint64_t flag = remote_field(pid, 0, layout->statics.flags), address = 0;
    uint64_t count = remote_field(pid, 0, layout->statics.flag_count);
    char text[REMOTE_TEXT_SIZE];
    for (uint64_t i = 0; i < count && i < ENTRY_LIMIT && !address; i++, flag += layout->sizes.flag)
        if (text_equal(page_reader_text(&reader, flag + layout->flag.name.offset, text), name))
            address = page_reader_word(&reader, flag + layout->flag.address.offset);
    page_reader_free(&reader);
    return remote_field(pid, address, (struct field){0, sizeof(bool)});
}
