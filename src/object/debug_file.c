#include "object/debug_file.h"

#include "base/cursor.h"
#include "base/text.h"
#include "base/units.h"
#include "object/elf_section.h"
#include "os/file.h"

#include <elfutils/libdwelf.h>
#include <lzma.h>
#include <zlib.h>

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"
#define CHECKSUM_SIZE_LIMIT (8192 * MIB)
#define EMBEDDED_SIZE_LIMIT (256 * MIB)

struct binary *debug_file_open_path(const char *path) {
    int fd = file_open_foreign(path);
    return fd < 0 ? NULL : binary_open(fd, path, -1, NULL);
}

static void add_debug_folders(const struct binary *binary, string_vec *folders) {
    const char *extra = getenv(DEBUG_FOLDERS_VARIABLE);
    text_split(extra ? extra : "", ':', folders);
    if (*binary_root(binary))
        vec_push(folders, xasprintf("%s" SYSTEM_DEBUG_FOLDER, binary_root(binary)));
    vec_push(folders, xstrdup(SYSTEM_DEBUG_FOLDER));
}

static void add_places_by_id(const struct binary *binary, const char *id, string_vec *paths) {
    if (strlen(id) <= 2)
        return;
    string_vec folders = {0};
    add_debug_folders(binary, &folders);
    vec_each (folder, &folders)
        vec_push(paths, xasprintf("%s/.build-id/%.2s/%s.debug", *folder, id, id + 2));
    string_vec_free(&folders);
}

/* With its last slash. */
static char *folder_of(const char *path) {
    return xstrndup(path, (size_t)(path_basename(path) - path));
}

void debug_file_add_places(const struct binary *binary, const char *name, string_vec *paths) {
    char *home = folder_of(binary_path(binary));
    vec_push(paths, xasprintf("%s%s%s", binary_root(binary), home, name));
    vec_push(paths, xasprintf("%s%s.debug/%s", binary_root(binary), home, name));
    string_vec folders = {0};
    add_debug_folders(binary, &folders);
    vec_each (folder, &folders) {
        vec_push(paths, xasprintf("%s/%s%s", *folder, home + (*home == '/'), name));
        vec_push(paths, xasprintf("%s/%s", *folder, name));
    }
    string_vec_free(&folders);
    free(home);
}

static bool has_checksum(const struct binary *file, uint32_t wanted) {
    uint8_t *block = xmalloc(MIB);
    uLong checksum = 0;
    size_t size = MIB;
    for (uint64_t offset = 0; size == MIB && offset < CHECKSUM_SIZE_LIMIT; offset += size) {
        size = file_read_at(binary_fd(file), offset, block, MIB);
        checksum = crc32(checksum, block, (uInt)size);
    }
    free(block);
    return checksum == wanted;
}

/* A link may bear the binary's own name, and then the first place to look holds the binary. */
static bool is_stripped(const struct binary *file) {
    Elf *elf = binary_begin_elf(file);
    GElf_Shdr header;
    bool stripped = elf_section_header(elf, ".gnu_debuglink", &header) &&
                    elf_section_header(elf, ".text", &header) &&
                    !elf_section_header(elf, ".debug_info", &header);
    elf_end(elf);
    return stripped;
}

/* Build IDs spare reading the whole file for its checksum. */
static bool belongs_to(const struct binary *file, const struct binary *binary, const char *link,
                       uint32_t checksum) {
    if (*binary_build_id(binary) && *binary_build_id(file))
        return text_equal(binary_build_id(binary), binary_build_id(file));
    return link && has_checksum(file, checksum);
}

struct binary *debug_file_open(const struct binary *binary, struct error *mismatch) {
    string_vec paths = {0};
    add_places_by_id(binary, binary_build_id(binary), &paths);
    Elf *elf = binary_begin_elf(binary);
    GElf_Word checksum = 0;
    const char *link = elf ? dwelf_elf_gnu_debuglink(elf, &checksum) : NULL;
    if (link && binary_is_unchanged(binary))
        debug_file_add_places(binary, path_basename(link), &paths);
    struct binary *found = NULL;
    const char *other_build = NULL;
    for (size_t i = 0; i < paths.count && !found; i++) {
        struct binary *file = debug_file_open_path(paths.items[i]);
        bool is_debug_file = file && !is_stripped(file);
        if (is_debug_file && belongs_to(file, binary, link, checksum)) {
            found = file;
            continue;
        }
        if (is_debug_file)
            other_build = paths.items[i];
        binary_free(file);
    }
    if (!found && other_build)
        error_fill(mismatch, 0, false, "the debug file %s does not match %s, and is not used",
                   other_build, binary_path(binary));
    elf_end(elf);
    string_vec_free(&paths);
    return found;
}

static bool unpack_xz(const struct buffer *packed, uint64_t limit, struct buffer *image) {
    lzma_stream stream = {.next_in = packed->items, .avail_in = packed->count};
    lzma_ret status = lzma_stream_decoder(&stream, EMBEDDED_SIZE_LIMIT, 0);
    while (status == LZMA_OK && image->count < limit) {
        vec_reserve(image, image->count + 4 * packed->count);
        stream.next_out = image->items + image->count;
        stream.avail_out = image->capacity - image->count;
        status = lzma_code(&stream, LZMA_FINISH);
        image->count = stream.total_out;
    }
    lzma_end(&stream);
    return status == LZMA_STREAM_END;
}

struct binary *debug_file_unpack_embedded(const struct binary *binary) {
    Elf *elf = binary_begin_elf(binary);
    struct buffer packed = {0}, image = {0};
    struct binary *embedded = NULL;
    elf_section_read(binary, elf, ".gnu_debugdata", &packed, NULL);
    uint64_t limit = MIN_OF(binary_unpacked_limit(binary), EMBEDDED_SIZE_LIMIT);
    if (packed.count && packed.count < limit && unpack_xz(&packed, limit, &image))
        embedded = binary_from_memory(image.items, image.count, binary_path(binary), NULL);
    vec_free(&packed);
    vec_free(&image);
    elf_end(elf);
    return embedded;
}

/* GNU's section is a path and an id. DWARF 5's has a version and a flag before them and a length
 * between them, and stands in the supplement too. */
static bool read_link(const struct binary *file, bool standard, struct supplement_link *link) {
    Elf *elf = binary_begin_elf(file);
    struct buffer section = {0}, id = {0};
    elf_section_read(file, elf, standard ? ".debug_sup" : ".gnu_debugaltlink", &section, NULL);
    elf_end(elf);
    struct cursor fields = cursor_over(section.items, section.count);
    cursor_bytes(&fields, standard ? 3 : 0);
    const char *path = cursor_string(&fields);
    struct cursor bytes = cursor_take(&fields, standard ? cursor_uleb(&fields) : fields.left);
    bool found = !fields.failed && bytes.left && bytes.left <= 64;
    if (found) {
        buffer_append_hex(&id, bytes.next, bytes.left);
        *link = (struct supplement_link){xstrdup(path), buffer_text(&id)};
    }
    vec_free(&section);
    return found;
}

bool debug_file_supplement_link(const struct binary *debug, struct supplement_link *link) {
    return read_link(debug, false, link) || read_link(debug, true, link);
}

static bool is_supplement(const struct binary *file, const char *id) {
    struct supplement_link own = {0};
    bool same = text_equal(binary_build_id(file), id) ||
                (read_link(file, true, &own) && text_equal(own.id, id));
    free(own.path);
    free(own.id);
    return same;
}

/* A relative link starts from where the file really is, not from a link to it in .build-id. */
static void add_linked_places(const struct binary *binary, const struct binary *debug,
                              const char *link, string_vec *paths) {
    if (link[0] == '/') {
        vec_push(paths, xasprintf("%s%s", binary_root(binary), link));
        return;
    }
    char *path = xasprintf("%s%s", binary_root(debug), binary_path(debug));
    char *resolved = realpath(path, NULL);
    const char *starts[] = {path, resolved ? resolved : path};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        char *folder = folder_of(starts[i]);
        vec_push(paths, xasprintf("%s%s", folder, link));
        free(folder);
    }
    free(resolved);
    free(path);
}

struct binary *debug_file_open_supplement(const struct binary *binary, const struct binary *debug,
                                          const struct supplement_link *link) {
    string_vec paths = {0};
    add_linked_places(binary, debug, link->path, &paths);
    add_places_by_id(binary, link->id, &paths);
    debug_file_add_places(binary, path_basename(link->path), &paths);
    struct binary *found = NULL;
    for (size_t i = 0; i < paths.count && !found; i++) {
        struct binary *file = debug_file_open_path(paths.items[i]);
        if (file && is_supplement(file, link->id))
            found = file;
        else
            binary_free(file);
    }
    string_vec_free(&paths);
    return found;
}
