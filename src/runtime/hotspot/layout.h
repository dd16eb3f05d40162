/* How this VM lays out its structures, as its own tables say. */
#ifndef PERCH_RUNTIME_HOTSPOT_LAYOUT_H
#define PERCH_RUNTIME_HOTSPOT_LAYOUT_H

#include "runtime/hotspot/remote.h"
#include "runtime/hotspot/symbols.h"

/* The tables give offsets but not meanings, which are known for these releases only. */
enum { OLDEST_JDK = 17, NEWEST_JDK = 25 };

struct layout {
    unsigned jdk;
    struct {
        struct field jdk, code_heaps, interpreter, call_stub_return, flags, flag_count, java_heap;
    } statics;
    struct {
        uint64_t heap_block, blob, nmethod, pc_desc, const_method, pool, loader, flag;
    } sizes;
    struct {
        struct field length, items;
    } array;
    struct {
        struct field memory, segment_map, segment_shift, start, end, block_used;
    } heap;
    struct {
        struct field start, size;
    } interpreter;
    struct {
        struct field name, size, header_size, frame_size, frame_complete;
        struct field code_begin, code_end;                             /* before JDK 23 */
        struct field code_offset, data_offset;                         /* since */
        struct field mutable_data, mutable_data_size, relocation_size; /* since JDK 25 */
    } blob;
    struct {
        struct field method, compile_id, stub_offset, original_pc_offset, pcs_offset;
        struct field metadata_offset; /* before JDK 25 */
        /* Before JDK 23, and since. */
        struct field scopes_begin, dependencies_offset, deopt_begin, deopt_mh_begin;
        struct field immutable_data, immutable_data_size, scopes_offset, deopt_offset,
            deopt_mh_offset;
    } nmethod;
    struct {
        struct field pc_offset, scope_offset;
    } pc_desc;
    struct {
        struct field constant_part, pool, size, flags, code_size, name_index;
    } method;
    struct {
        struct field holder, cache, source_file_index;
    } pool;
    struct {
        struct field name, loader;
    } klass;
    struct {
        struct field length, body;
    } symbol;
    struct {
        struct field name, address;
    } flag;
    struct field collections;
};

/* Fails, with the reason as a phrase, unless every part that is needed is there. */
bool layout_read(int pid, const struct vm_symbols *symbols, struct layout *layout,
                 struct error *error);
/* Whether a boolean -XX flag is on. */
bool layout_flag_is_set(int pid, const struct layout *layout, const char *name);

#endif
