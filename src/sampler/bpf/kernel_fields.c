/* libbpf's relocations would copy and index all of the kernel's 6 MB of types, which takes longer
 * than the rest of start-up. Newer kernels let the file be mapped. In older ones the few types that
 * are needed come early, and the file is read only where it must be. */
#include "sampler/bpf/kernel_fields.h"

#include "base/arch.h"
#include "base/text.h"
#include "os/file.h"

#include <bpf/btf.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define TYPES_FILE "/sys/kernel/btf/vmlinux"

enum { BLOCK_SIZE = 4096, NOT_FOUND = -1, NESTING_LIMIT = 8 };

/* A struct's name, then members within each other. */
static const char *const paths[KERNEL_FIELD_COUNT] = {
    [TASK_MM] = "task_struct.mm",
    [TASK_FLAGS] = "task_struct.flags",
    [TASK_TGID] = "task_struct.tgid",
    [TASK_PID] = "task_struct.pid",
    [TASK_THREAD_PID] = "task_struct.thread_pid",
    [TASK_GROUP_LEADER] = "task_struct.group_leader",
    [TASK_CLEAR_CHILD_TID] = "task_struct.clear_child_tid",
    [TASK_THREAD_POINTER] =
        ARCH_HOST == ARCH_ARM64 ? "task_struct.thread.uw.tp_value" : "task_struct.thread.fsbase",
    [TASK_SIGNAL_STACK] = "task_struct.sas_ss_sp",
    [TASK_SIGNAL_STACK_SIZE] = "task_struct.sas_ss_size",
    [MM_START_STACK] = "mm_struct.start_stack",
    [MM_START_BRK] = "mm_struct.start_brk",
    [MM_BRK] = "mm_struct.brk",
    [VMA_START] = "vm_area_struct.vm_start",
    [VMA_END] = "vm_area_struct.vm_end",
    [PID_LEVEL] = "pid.level",
    [PID_NUMBERS] = "pid.numbers",
    [PID_NAMESPACE_INODE] = "pid_namespace.ns.inum",
    [EVENT_PARENT] = "perf_event.parent",
    [EVENT_ID] = "perf_event.id",
    [EVENT_ATTR] = "perf_event.attr",
    [SAMPLE_PERIOD] = "perf_sample_data.period",
};

struct types {
    int fd;
    struct btf_header header;
    size_t size;
    uint8_t *bytes;
    bool *loaded;   /* for each block; NULL if the file is mapped */
    u32_vec starts; /* of the types that have been passed, by id less one */
    size_t next;
};

/* NULL if the file has no such bytes. */
static inline const void *bytes_at(struct types *types, size_t offset, size_t size) {
    if (offset + size > types->size)
        return NULL;
    for (size_t block = offset / BLOCK_SIZE; types->loaded && block * BLOCK_SIZE < offset + size;
         block++) {
        size_t start = block * BLOCK_SIZE, length = MIN_OF(types->size - start, BLOCK_SIZE);
        if (!types->loaded[block] &&
            file_read_at(types->fd, start, types->bytes + start, length) != length)
            return NULL;
        types->loaded[block] = true;
    }
    return types->bytes + offset;
}

static bool is_named(struct types *types, uint32_t name, const char *wanted, size_t length) {
    const char *text =
        bytes_at(types, (size_t)types->header.hdr_len + types->header.str_off + name, length + 1);
    return text && *text == *wanted && !text[length] && memcmp(text, wanted, length) == 0;
}

/* What follows a type's common part. */
static size_t detail_size(const struct btf_type *type) {
    switch (btf_kind(type)) {
    case BTF_KIND_INT:
    case BTF_KIND_VAR:
    case BTF_KIND_DECL_TAG:
        return sizeof(uint32_t);
    case BTF_KIND_ARRAY:
        return sizeof(struct btf_array);
    case BTF_KIND_ENUM:
    case BTF_KIND_FUNC_PROTO:
        return btf_vlen(type) * sizeof(struct btf_enum);
    case BTF_KIND_STRUCT:
    case BTF_KIND_UNION:
    case BTF_KIND_DATASEC:
    case BTF_KIND_ENUM64:
        return btf_vlen(type) * sizeof(struct btf_member);
    default:
        return 0;
    }
}

/* NULL past the last. */
static const struct btf_type *type_at(struct types *types, uint32_t id) {
    size_t end = (size_t)types->header.hdr_len + types->header.type_off + types->header.type_len;
    while (types->starts.count < id) {
        const struct btf_type *type =
            types->next < end ? bytes_at(types, types->next, sizeof *type) : NULL;
        if (!type || !bytes_at(types, types->next, sizeof *type + detail_size(type)))
            return NULL;
        vec_push(&types->starts, (uint32_t)types->next);
        types->next += sizeof *type + detail_size(type);
    }
    return id ? (const void *)(types->bytes + types->starts.items[id - 1]) : NULL;
}

/* Members of nameless structs and unions count as their parent's. */
static long member_offset(struct types *types, const struct btf_type *type, const char *path,
                          int depth) {
    if (!type || !btf_is_composite(type) || depth > NESTING_LIMIT)
        return NOT_FOUND;
    size_t length = strcspn(path, ".");
    for (unsigned i = 0; i < btf_vlen(type); i++) {
        const struct btf_member *member = &btf_members(type)[i];
        if (member->name_off && !is_named(types, member->name_off, path, length))
            continue;
        const char *rest = member->name_off ? path + length + (path[length] == '.') : path;
        long within =
            *rest ? member_offset(types, type_at(types, member->type), rest, depth + 1) : 0;
        if (within != NOT_FOUND)
            return btf_member_bit_offset(type, i) / 8 + within;
    }
    return NOT_FOUND;
}

/* Gives the first field that was not found, or KERNEL_FIELD_COUNT. */
static size_t find_all(struct types *types, __u32 *offsets) {
    bool found[KERNEL_FIELD_COUNT] = {0};
    size_t first = 0;
    const struct btf_type *type;
    size_t lengths[KERNEL_FIELD_COUNT];
    for (size_t field = 0; field < KERNEL_FIELD_COUNT; field++)
        lengths[field] = strcspn(paths[field], ".");
    for (uint32_t id = 1; first < KERNEL_FIELD_COUNT && (type = type_at(types, id)); id++) {
        for (size_t field = first; btf_is_struct(type) && field < KERNEL_FIELD_COUNT; field++) {
            if (found[field] || !is_named(types, type->name_off, paths[field], lengths[field]))
                continue;
            long offset = member_offset(types, type, paths[field] + lengths[field] + 1, 0);
            found[field] = offset != NOT_FOUND;
            offsets[field] = (__u32)offset;
        }
        while (first < KERNEL_FIELD_COUNT && found[first])
            first++;
    }
    return first;
}

static void open_types(struct types *types) {
    struct btf_header *header = &types->header;
    struct stat status;
    if (file_read_at(types->fd, 0, header, sizeof *header) == sizeof *header &&
        header->magic == BTF_MAGIC && fstat(types->fd, &status) == 0)
        types->size = (size_t)status.st_size;
    types->next = (size_t)header->hdr_len + header->type_off;
    types->bytes = mmap(NULL, types->size, PROT_READ, MAP_PRIVATE, types->fd, 0);
    if (types->bytes != MAP_FAILED)
        return;
    types->bytes = xmalloc(types->size + 1);
    types->loaded = xcalloc(types->size / BLOCK_SIZE + 1, sizeof *types->loaded);
}

static void close_types(struct types *types) {
    if (types->loaded)
        free(types->bytes);
    else
        munmap(types->bytes, types->size);
    free(types->loaded);
    vec_free(&types->starts);
    close(types->fd);
}

bool kernel_fields_find(__u32 offsets[KERNEL_FIELD_COUNT], struct error *error) {
    struct types types = {.fd = file_open_regular(TYPES_FILE)};
    if (types.fd < 0)
        return error_system(error, errno,
                            "it needs the kernel's types (CONFIG_DEBUG_INFO_BTF) in " TYPES_FILE);
    open_types(&types);
    size_t missing = find_all(&types, offsets);
    close_types(&types);
    return missing == KERNEL_FIELD_COUNT ||
           error_set(error, "this kernel has no %s", paths[missing]);
}
