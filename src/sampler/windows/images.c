#include "sampler/windows/images.h"

#include "base/text.h"
#include "os/clock.h"
#include "os/windows/process.h"
#include "sampler/pe_map.h"
#include "sampler/proc_scan.h"

#include <winternl.h>

/* A DLL that leaves from the middle of the list shows only in a walk of all of it. */
#define WALK_INTERVAL SECOND

enum { MOST_IMAGES = 16384, MOST_REGIONS = 256, LOAD_ORDER_LIST_OFFSET = 16 };

struct links {
    uint64_t next, previous;
};

/* The start of the loader's LDR_DATA_TABLE_ENTRY. */
struct loader_entry {
    struct links load_order, memory_order, start_order;
    uint64_t base, entry_point;
    uint32_t size;
    UNICODE_STRING path, name;
    uint64_t flags;
    struct links hash_chain;
    uint32_t stamp;
};

static bool read_exactly(const struct images *images, uint64_t address, void *bytes, size_t size) {
    return ReadProcessMemory(images->process, (const void *)address, bytes, size, NULL);
}

static bool read_head(struct images *images, struct links *head) {
    PROCESS_BASIC_INFORMATION basics;
    uint64_t loader = 0;
    if (!images->list &&
        NtQueryInformationProcess(images->process, ProcessBasicInformation, &basics, sizeof basics,
                                  NULL) >= 0 &&
        read_exactly(images, (uintptr_t)basics.PebBaseAddress + offsetof(PEB, Ldr), &loader,
                     sizeof loader) &&
        loader)
        images->list = loader + LOAD_ORDER_LIST_OFFSET;
    return images->list && read_exactly(images, images->list, head, sizeof *head);
}

static bool read_image(const struct images *images, uint64_t address, struct image *image,
                       struct links *links) {
    struct loader_entry entry;
    if (!read_exactly(images, address, &entry, sizeof entry))
        return false;
    wchar_t *path = xcalloc(entry.path.Length / sizeof *path + 2, sizeof *path);
    bool read = read_exactly(images, (uintptr_t)entry.path.Buffer, path, entry.path.Length);
    if (read)
        *image = (struct image){address, entry.base, entry.size, entry.stamp, utf8_path(path)};
    *links = entry.load_order;
    free(path);
    return read;
}

static void free_images(image_vec *list) {
    vec_each (image, list)
        free(image->path);
    vec_free(list);
}

/* False if it was changing meanwhile, or is damaged. */
static bool read_list(const struct images *images, struct links head, image_vec *list) {
    uint64_t previous = images->list;
    for (struct links links = head; links.next != images->list;) {
        struct image image;
        if (list->count == MOST_IMAGES || !read_image(images, links.next, &image, &links))
            return false;
        vec_push(list, image);
        if (links.previous != previous)
            return false;
        previous = image.entry;
    }
    return list->count && previous == head.previous;
}

static bool is_same(const struct image *a, const struct image *b) {
    return a->base == b->base && a->size == b->size && a->stamp == b->stamp &&
           text_equal(a->path, b->path);
}

static bool holds(const image_vec *list, const struct image *wanted) {
    vec_each (image, list)
        if (is_same(image, wanted))
            return true;
    return false;
}

static bool overlaps(const image_vec *list, uint64_t start, uint64_t size) {
    vec_each (image, list)
        if (start < image->base + image->size && image->base < start + size)
            return true;
    return false;
}

static void tell(const struct images *images, const struct image *image, bool has_file,
                 uint64_t time) {
    struct raw_event event = {RAW_MAP,
                              (uint32_t)images->pid,
                              (uint32_t)images->pid,
                              NO_CPU,
                              time,
                              .map = {image->base, image->size, 0, has_file ? image->path : ""}};
    if (has_file)
        pe_map_describe(images->pid, image->base, &event.map);
    raw_emit(images->sink, &event);
}

/* Where one image has taken the place of another, the time in between belongs to neither. */
static void tell_changes(struct images *images, const image_vec *list, uint64_t now) {
    vec_each (image, &images->loaded) {
        if (holds(list, image))
            continue;
        tell(images, image, false,
             overlaps(list, image->base, image->size) ? images->settled : now);
        images->changed_at = now;
    }
    vec_each (image, list) {
        if (holds(&images->loaded, image))
            continue;
        bool replaces = overlaps(&images->loaded, image->base, image->size);
        tell(images, image, true, replaces ? now : images->settled);
        images->changed_at = now;
    }
}

/* What is loaded goes to the end of the list. */
static bool ends_as_before(const struct images *images, struct links head) {
    struct image last;
    if (!images->loaded.count || head.previous != vec_last(&images->loaded).entry ||
        !read_image(images, head.previous, &last, &head))
        return false;
    bool same = is_same(&last, &vec_last(&images->loaded));
    free(last.path);
    return same;
}

static bool walk_list(struct images *images, struct links head) {
    image_vec list = {0};
    if (!read_list(images, head, &list)) {
        free_images(&list);
        return false;
    }
    images->walked_at = clock_monotonic();
    tell_changes(images, &list, images->walked_at);
    free_images(&images->loaded);
    images->loaded = list;
    return true;
}

void images_check(struct images *images) {
    struct links head;
    uint64_t now = clock_monotonic();
    if (!read_head(images, &head))
        return;
    if (now - images->walked_at < WALK_INTERVAL && ends_as_before(images, head))
        images->settled = now;
    else if (walk_list(images, head))
        images->settled = images->walked_at + 1;
}

void images_cover(struct images *images, uint64_t pc) {
    if (overlaps(&images->loaded, pc, 1) || overlaps(&images->anonymous, pc, 1))
        return;
    uint64_t since = images->settled;
    images_check(images);
    MEMORY_BASIC_INFORMATION region;
    if (!images->loaded.count || overlaps(&images->loaded, pc, 1) ||
        !VirtualQueryEx(images->process, (const void *)pc, &region, sizeof region) ||
        region.State != MEM_COMMIT || region.Type == MEM_IMAGE)
        return;
    if (images->anonymous.count == MOST_REGIONS)
        images->anonymous.count = 0;
    vec_push(&images->anonymous,
             (struct image){.base = (uintptr_t)region.BaseAddress, .size = region.RegionSize});
    tell(images, &vec_last(&images->anonymous), false, since);
}

void images_free(struct images *images) {
    free_images(&images->loaded);
    free_images(&images->anonymous);
}

bool scan_mappings(int pid, uint64_t time, struct raw_sink *sink) {
    struct images images = {process_open_to_sample(pid, NULL), pid, sink, time};
    if (images.process)
        images_check(&images);
    bool found = images.loaded.count;
    images_free(&images);
    handle_close(images.process);
    return found;
}
