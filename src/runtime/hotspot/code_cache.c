#include "runtime/hotspot/code_cache.h"

#include "base/search.h"
#include "os/clock.h"
#include "runtime/hotspot/scopes.h"
#include "runtime/hotspot/stub_names.h"

enum { FREE_SEGMENT = 0xff, MAP_WINDOW = 1024, MAP_WINDOW_LIMIT = 256 };

/* A heap's map has a byte for each segment: how far to go back towards the start of its block. */
static bool find_first_segment(const struct vm *vm, const struct code_heap *heap,
                               uint64_t *segment) {
    for (unsigned i = 0; i < MAP_WINDOW_LIMIT; i++) {
        uint8_t window[MAP_WINDOW];
        uint64_t size = MIN_OF(*segment + 1, sizeof window), first = *segment + 1 - size;
        if (remote_read(vm->pid, heap->segment_map + first, window, size).failed)
            return false;
        while (*segment >= first) {
            uint8_t back = window[*segment - first];
            if (!back || back == FREE_SEGMENT || back > *segment)
                return !back;
            *segment -= back;
        }
    }
    return false;
}

/* 0 if the address is in no block that is in use. */
static uint64_t find_blob_start(const struct vm *vm, uint64_t address) {
    const struct code_heap *heap = vm_heap_of(vm, address);
    if (!heap)
        return 0;
    uint64_t segment = (address - heap->start) >> heap->segment_shift;
    if (!find_first_segment(vm, heap, &segment))
        return 0;
    uint64_t block = heap->start + (segment << heap->segment_shift);
    return remote_field(vm->pid, block, vm->layout.heap.block_used)
               ? block + vm->layout.sizes.heap_block
               : 0;
}

/* The index of the first known blob that ends after `address`. */
static size_t search(const struct vm_cache *cache, uint64_t address) {
    return COUNT_WHILE(cache->blobs.count, i, cache->blobs.items[i].end <= address);
}

/* Those that it replaces stay allocated, as the walk under way may have frames of theirs. */
static struct blob *keep(struct vm *vm, const struct blob *fresh) {
    struct vm_cache *cache = &vm->cache;
    struct blob *blob = memcpy(vm_allocate(vm, sizeof *blob), fresh, sizeof *blob);
    blob->code = (struct code){JAVA_OBJECT, blob_is_compiled(blob) ? scopes_name : stub_name};
    size_t first = search(cache, blob->start), after = first;
    while (after < cache->blobs.count && cache->blobs.items[after].start < blob->end)
        after++;
    vec_remove(&cache->blobs, first, after - first);
    vec_insert(&cache->blobs, first, (struct blob_range){blob->start, blob->end, blob});
    return blob;
}

static struct blob *read_current(struct vm *vm, uint64_t address, struct blob *known) {
    uint64_t now = clock_monotonic(), start = find_blob_start(vm, address);
    struct blob fresh;
    uint8_t header[STRUCT_SIZE_LIMIT];
    if (!start || !blob_read_header(vm, start, &fresh, header) || address >= fresh.end)
        return NULL;
    if (known && blob_is_same(known, &fresh)) {
        known->tenure.until = now;
        return known;
    }
    if (!blob_read_rest(&fresh, header))
        return NULL;
    fresh.tenure = tenure_begin(clock_monotonic(), vm_read_count(vm, FREEABLE_CODE));
    return vm->gone ? NULL : keep(vm, &fresh);
}

/* The count covers every compiled method, unless it is a stripped VM's and misses the sweeps. */
static bool is_trusted(struct vm *vm, struct blob *blob) {
    bool sweeps_unseen = vm->layout.jdk < 20 && !vm->symbols.sweeps;
    uint64_t trust_time = sweeps_unseen ? 0 : blob_is_compiled(blob) ? INT64_MAX : TRUST_TIME;
    return vm_trusts(vm, FREEABLE_CODE, &blob->tenure, trust_time);
}

struct blob *code_cache_find_call_site(struct vm *vm, uint64_t return_address) {
    struct blob *blob = map_get_pointer(&vm->cache.call_sites, return_address);
    return blob && is_trusted(vm, blob) ? blob : NULL;
}

void code_cache_add_call_site(struct blob *blob, uint64_t return_address) {
    map_put_pointer(&blob->vm->cache.call_sites, return_address, blob);
}

static struct blob *find(struct vm *vm, uint64_t address) {
    const struct vm_cache *cache = &vm->cache;
    size_t index = search(cache, address);
    struct blob *blob = index < cache->blobs.count && cache->blobs.items[index].start <= address
                            ? cache->blobs.items[index].blob
                            : NULL;
    if (blob && is_trusted(vm, blob))
        return blob;
    const struct moment *moment = &vm->counts[FREEABLE_CODE].moment;
    if (vm->gone || (blob && moment->time <= blob->tenure.until))
        return NULL;
    blob = read_current(vm, address, blob);
    return blob && tenure_covers(&blob->tenure, moment) ? blob : NULL;
}

struct blob *code_cache_find(struct vm *vm, uint64_t address) {
    struct blob *blob = find(vm, address);
    return blob && address >= blob->code_start && address < blob->code_end ? blob : NULL;
}
