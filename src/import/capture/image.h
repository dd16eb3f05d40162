/* What names a capture's addresses: the firmware's ELF file, its linker map, or nothing. */
#ifndef PERCH_IMPORT_CAPTURE_IMAGE_H
#define PERCH_IMPORT_CAPTURE_IMAGE_H

#include "import/capture/capture.h"
#include "import/capture/linker_map.h"
#include "object/symbolizer.h"
#include "profile/writer.h"

struct image {
    const char *path;
    enum arch arch;
    struct binary *binary; /* NULL for a map */
    struct symbolizer *symbolizer;
    struct linker_map map;
};

/* `path` may be NULL. Free `image` also on failure. */
bool image_open(struct image *image, const char *path, enum arch arch, struct error *error);
void image_free(struct image *image);

/* Why it cannot be the build that made the capture, or NULL. */
const char *image_misfit(struct image *image, const struct capture_setup *setup);
uint32_t image_add_object(const struct image *image, struct writer *writer);
/* Without the bit that marks a pointer to Thumb code. */
uint32_t image_code_address(const struct image *image, uint32_t pointer);
/* The name lasts until the next call. */
bool image_function(struct image *image, uint64_t address, struct profile_function *function);
void image_name_frame(struct image *image, struct writer *writer, uint32_t frame, uint64_t address);

#endif
