#include "annotate/code.h"

#include "base/cursor.h"
#include "base/text.h"
#include "base/units.h"
#include "object/kernel_symbols.h"
#include "os/file.h"
#include "os/file_facts.h"

#include <errno.h>

#define FUNCTION_SIZE_LIMIT (16 * MIB)

struct object_code {
    const struct code_origins *origins;
    const struct profile_object *object;
    struct binary *binary;
    struct symbolizer *symbolizer;
    struct kernel_symbols *kernel;
    struct error absence;
};

/* Of the first segment, since an object does not tell which is its own. */
static const struct profile_segment *first_segment(const struct object_code *code) {
    static const struct profile_segment none;
    const struct profile *profile = code->origins->profile;
    return profile->segments.count ? &profile->segments.items[0] : &none;
}

/* Without a build ID, only a file that nobody has touched since the recording will do. */
static bool is_sampled_build(struct object_code *code, const struct binary *binary) {
    const struct profile_object *object = code->object;
    const struct profile_segment *segment = first_segment(code);
    uint64_t ended = segment->start_wall + (MAX_OF(segment->end, segment->start) - segment->start);
    if (*object->build_id)
        return text_equal(binary_build_id(binary), object->build_id) ||
               error_set(&code->absence,
                         "%s has been replaced since it was recorded (its build ID differs), and "
                         "no copy was kept",
                         object->path);
    return !segment->start_wall || file_facts_of(binary_fd(binary)).touched <= ended ||
           error_set(&code->absence,
                     "%s has changed since it was recorded, and has no build ID to keep a copy by",
                     object->path);
}

static struct binary *open_file(struct object_code *code) {
    const struct profile_object *object = code->object;
    struct binary *binary = binary_cache_find(code->origins->cache, object->build_id, object->path);
    if (binary)
        return binary;
    int fd = file_open_regular(object->path);
    binary = fd < 0 ? NULL : binary_open(fd, object->path, -1, NULL);
    if (!binary)
        error_fill(&code->absence, 0, false, "%s is not here any more, and no copy was kept",
                   object->path);
    if (binary && is_sampled_build(code, binary))
        return binary;
    binary_free(binary);
    return NULL;
}

static struct binary *open_kernel(struct object_code *code) {
    const char *path = code->origins->kernel_memory;
    int fd = file_open_regular(path);
    if (fd < 0) {
        error_fill(&code->absence, 0, false, "the kernel's code is read from %s, %s", path,
                   errno == ENOENT ? "which this system does not have"
                                   : "which takes root and a kernel that is not locked down");
        return NULL;
    }
    struct binary *memory = binary_open(fd, path, -1, &code->absence);
    if (memory)
        code->kernel = kernel_symbols_load(code->origins->kernel_symbols, &code->absence);
    if (code->kernel)
        return memory;
    binary_free(memory);
    return NULL;
}

static bool is_elf_image(const struct profile_object *object) {
    return object->code_size > ELF_MAGIC_SIZE &&
           memcmp(object->code, ELF_MAGIC, ELF_MAGIC_SIZE) == 0;
}

struct object_code *object_code_open(const struct code_origins *origins, uint32_t id) {
    const struct profile_object *object = &origins->profile->objects.items[id];
    struct object_code *code = xcalloc(1, sizeof *code);
    code->origins = origins;
    code->object = object;
    error_fill(&code->absence, 0, false, "the recording does not hold the code of %s",
               *object->name ? object->name : "its functions");
    if (is_elf_image(object))
        code->binary = binary_from_memory(object->code, object->code_size, object->name, NULL);
    else if (object->kind == CODE_KERNEL)
        code->binary = open_kernel(code);
    else if (object->kind == CODE_NATIVE && *object->path && !object->code_size)
        code->binary = open_file(code);
    if (code->binary && !code->kernel) {
        code->symbolizer = symbolizer_new(code->binary);
        symbolizer_use_server(code->symbolizer, origins->server);
    }
    return code;
}

void object_code_free(struct object_code *code) {
    if (!code)
        return;
    symbolizer_free(code->symbolizer);
    kernel_symbols_free(code->kernel);
    binary_free(code->binary);
    free(code);
}

bool object_code_function(struct object_code *code, uint64_t address,
                          struct profile_function *function) {
    if (code->kernel)
        return kernel_symbols_find(code->kernel, address, function);
    return code->symbolizer && symbolizer_function(code->symbolizer, address, function);
}

/* Where no build ID vouches for the code, the function must at least be where it was. */
static bool is_in_place(struct object_code *code, const struct profile_function *function,
                        struct error *error) {
    struct profile_function now;
    if ((*code->object->build_id && !code->kernel) || function->flags & FUNCTION_UNNAMED ||
        (object_code_function(code, function->start, &now) && now.start == function->start &&
         now.size == function->size && text_equal(now.name, function->name)))
        return true;
    if (code->kernel)
        return error_set(error, "the kernel's code has moved: this is another machine or boot");
    return error_set(error, "%s is not the binary that was recorded", code->object->path);
}

bool object_code_read(struct object_code *code, const struct profile_function *function,
                      struct buffer *bytes, struct error *error) {
    const struct profile_object *object = code->object;
    size_t size = MIN_OF(function->size, FUNCTION_SIZE_LIMIT);
    if (code->binary) {
        vec_resize(bytes, size);
        return is_in_place(code, function, error) &&
               (binary_read(code->binary, function->start, bytes->items, size) ||
                error_set(error, "%s does not hold the code", binary_path(code->binary)));
    }
    struct cursor kept = cursor_at(cursor_over(object->code, object->code_size),
                                   function->start - object->code_start);
    if (kept.left)
        buffer_append(bytes, kept.next, MIN_OF(size, kept.left));
    return bytes->count || error_set(error, "%s", code->absence.message);
}

struct symbolizer *object_code_symbolizer(const struct object_code *code) {
    return code->symbolizer;
}

uint64_t object_code_built(const struct object_code *code) {
    uint64_t written = code->symbolizer ? file_facts_of(binary_fd(code->binary)).written : 0;
    return written ? written : first_segment(code)->start_wall;
}
