#include "import/capture/image.h"

#include "base/text.h"
#include "base/units.h"
#include "os/file.h"
#include "os/path.h"

#include <errno.h>

#define ANCHOR "perch_rtos_open"
#define KEPT_FILE_LIMIT (16 * MIB)

static bool open_elf(struct image *image, struct error *error) {
    int fd = file_open_regular(image->path);
    if (fd < 0)
        return error_system(error, errno, "an ELF file must be a regular file");
    image->binary = binary_open(fd, image->path, -1, error);
    if (image->binary)
        image->symbolizer = symbolizer_new(image->binary);
    return image->binary != NULL;
}

static bool read_image(struct image *image, FILE *file, struct error *error) {
    char magic[ELF_MAGIC_SIZE] = {0};
    if (!stream_is_whole_file(file))
        return error_set(error, "not a regular file");
    if (fread(magic, 1, sizeof magic, file) == sizeof magic &&
        !memcmp(magic, ELF_MAGIC, ELF_MAGIC_SIZE))
        return open_elf(image, error);
    return linker_map_read(&image->map, file, image->arch == ARCH_THUMB, error);
}

bool image_open(struct image *image, const char *path, enum arch arch, struct error *error) {
    *image = (struct image){path, arch};
    if (!path)
        return true;
    FILE *file = path_open_input(path);
    if (!file)
        return error_system(error, errno, "cannot open the image %s", path);
    bool was_read = read_image(image, file, error);
    fclose(file);
    return was_read || error_prefix(error, "the image %s", path);
}

void image_free(struct image *image) {
    symbolizer_free(image->symbolizer);
    binary_free(image->binary);
    linker_map_free(&image->map);
}

uint32_t image_code_address(const struct image *image, uint32_t pointer) {
    return image->arch == ARCH_THUMB ? pointer & ~UINT32_C(1) : pointer;
}

bool image_function(struct image *image, uint64_t address, struct profile_function *function) {
    return image->binary ? symbolizer_function(image->symbolizer, address, function)
                         : linker_map_find(&image->map, address, function);
}

static bool has_same_code(const struct binary *binary, const struct capture_setup *setup) {
    uint32_t hash = 0, words[1024];
    for (uint64_t at = setup->code_start; at + 4 <= setup->code_end;) {
        size_t count = MIN_OF(COUNT_OF(words), (setup->code_end - at) / 4);
        /* One word at a time where the code goes on in another segment. */
        if (!binary_read(binary, at, words, count * 4) &&
            !binary_read(binary, at, words, (count = 1) * 4))
            return false;
        for (size_t i = 0; i < count; i++)
            hash = (hash << 5 | hash >> 27) + words[i];
        at += count * 4;
    }
    return hash == setup->code_hash;
}

const char *image_misfit(struct image *image, const struct capture_setup *setup) {
    if (!image->path || !setup->anchor)
        return NULL;
    if (image->binary && setup->code_end > setup->code_start)
        return has_same_code(image->binary, setup) ? NULL : "its code is not the code that ran";
    uint32_t anchor = image_code_address(image, setup->anchor);
    struct profile_function function;
    if (!image_function(image, anchor, &function) || function.start != anchor ||
        !strstr(function.name, ANCHOR))
        return ANCHOR " is not where it was";
    if (!image->binary && setup->code_end && !linker_map_mentions(&image->map, setup->code_end))
        return "its code does not end where it did";
    return NULL;
}

/* Firmware seldom has a build ID to tell it from the next build by. Then the recording keeps the
 * file itself, for annotate. */
uint32_t image_add_object(const struct image *image, struct writer *writer) {
    struct profile_object object = {CODE_NATIVE, image->arch,
                                    .name = image->path ? path_basename(image->path) : "firmware"};
    string_vec paths = {0};
    struct buffer contents = {0};
    if (image->binary) {
        path_add_absolute_names(image->path, &paths);
        object.path = paths.count ? paths.items[0] : image->path;
        object.build_id = binary_build_id(image->binary);
        if (!*object.build_id && file_read(image->path, KEPT_FILE_LIMIT, &contents, NULL)) {
            object.code = contents.items;
            object.code_size = contents.count;
        }
    }
    uint32_t id = writer_add_object(writer, &object);
    string_vec_free(&paths);
    vec_free(&contents);
    return id;
}

void image_name_frame(struct image *image, struct writer *writer, uint32_t frame,
                      uint64_t address) {
    const struct profile_location *locations = NULL;
    struct profile_location plain = {0};
    size_t count = image->binary ? symbolizer_locate(image->symbolizer, address, &locations) : 0;
    if (count)
        writer_name_frame(writer, frame, locations, count);
    else if (image_function(image, address, &plain.function))
        writer_name_frame(writer, frame, &plain, 1);
}
