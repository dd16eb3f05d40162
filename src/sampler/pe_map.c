#include "sampler/pe_map.h"

#include "object/pe/identity.h"
#include "os/process_memory.h"

struct image_reader {
    struct pe_reader reader;
    int pid;
    uint64_t base;
};

static bool read_image(const struct pe_reader *reader, uint64_t offset, void *bytes, size_t size) {
    const struct image_reader *image = CONTAINER_OF(reader, struct image_reader, reader);
    return process_memory_read(image->pid, image->base + offset, bytes, size) == size;
}

static void fill(struct raw_map *map, uint64_t base, uint64_t size, struct pe_identity identity) {
    _Static_assert(sizeof identity.bytes == sizeof map->build_id, "an identity is a build ID");
    map->start = base;
    map->size = size;
    memcpy(map->build_id, identity.bytes, sizeof map->build_id);
    map->build_id_size = (uint8_t)identity.size;
}

bool pe_map_describe(int pid, uint64_t base, struct raw_map *map) {
    struct image_reader image = {{read_image, .is_loaded = true}, pid, base};
    struct pe_headers headers;
    if (!pe_headers_read(&headers, &image.reader))
        return false;
    fill(map, base, headers.stamp.image_size, pe_identity_of(&headers));
    pe_headers_free(&headers);
    return true;
}

void pe_map_from_stamp(uint64_t base, struct pe_stamp stamp, struct raw_map *map) {
    fill(map, base, stamp.image_size, pe_identity_of_stamp(stamp));
}
