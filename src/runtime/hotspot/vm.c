#include "runtime/hotspot/vm.h"

#include "os/clock.h"

#define CACHE_SIZE_LIMIT (48 * MIB)
#define COPY_SIZE_LIMIT (8 * MIB)

static struct field word_at(uint64_t address) {
    return (struct field){address, address ? sizeof(uint64_t) : 0};
}

/* Code that is running survives until a whole marking has been made after it: the epoch rises at
 * its start and at its end. Before JDK 20 it takes two sweeps, or one and the death of its class.
 */
static bool choose_counts(struct vm *vm) {
    const struct vm_symbols *symbols = &vm->symbols;
    struct watched_count *code = &vm->counts[FREEABLE_CODE],
                         *classes = &vm->counts[FREEABLE_CLASSES];
    if (symbols->arena_deaths && (symbols->marking_epoch || symbols->sweeps)) {
        *classes = (struct watched_count){{word_at(symbols->arena_deaths)}, {.step = 1}};
        *code = (struct watched_count){{word_at(symbols->marking_epoch)}, {.step = 2}};
        if (symbols->sweeps)
            *code =
                (struct watched_count){{word_at(symbols->sweeps), classes->terms[0]}, {.step = 2}};
        return true;
    }
    /* A stripped VM tells only of collections, most of which free neither. */
    uint64_t heap = remote_field(vm->pid, 0, vm->layout.statics.java_heap);
    struct field collections = {heap + vm->layout.collections.offset, vm->layout.collections.size};
    *code = *classes = (struct watched_count){{collections}, {.step = 1}};
    return heap;
}

static bool read_heap(const struct vm *vm, uint64_t address, struct code_heap *heap) {
    const struct layout *layout = &vm->layout;
    uint64_t memory = address + layout->heap.memory.offset;
    *heap = (struct code_heap){
        remote_field(vm->pid, memory, layout->heap.start),
        remote_field(vm->pid, memory, layout->heap.end),
        remote_field(vm->pid, address + layout->heap.segment_map.offset, layout->heap.start),
        (unsigned)remote_field(vm->pid, address, layout->heap.segment_shift),
    };
    return heap->start < heap->end && heap->segment_map && heap->segment_shift < 32;
}

static bool read_heaps(struct vm *vm) {
    const struct layout *layout = &vm->layout;
    uint64_t array = remote_field(vm->pid, 0, layout->statics.code_heaps);
    uint64_t count = remote_field(vm->pid, array, layout->array.length);
    uint64_t items = remote_field(vm->pid, array, layout->array.items);
    vm->heap_count = MIN_OF(count, CODE_HEAP_LIMIT);
    for (size_t i = 0; i < vm->heap_count; i++)
        if (!read_heap(vm, remote_word(vm->pid, items + i * sizeof(uint64_t)), &vm->heaps[i]))
            return false;
    return vm->heap_count;
}

/* The VM runs its first stubs before it has made these. It sets aside more room than the
 * interpreter needs, and later stubs get the rest. */
static void find_interpreter(struct vm *vm) {
    const struct layout *layout = &vm->layout;
    uint64_t queue = remote_field(vm->pid, 0, layout->statics.interpreter);
    vm->interpreter_start = remote_field(vm->pid, queue, layout->interpreter.start);
    vm->interpreter_end =
        vm->interpreter_start + remote_field(vm->pid, queue, layout->interpreter.size);
    vm->call_stub_return = remote_field(vm->pid, 0, layout->statics.call_stub_return);
}

static void begin_history(struct vm *vm, enum freeable what, bool was_running) {
    enum { FIRST_MARKING_EPOCH = 2 };
    struct turnover *history = &vm->counts[what].history;
    if (!was_running && vm->counts[what].terms[0].offset == vm->symbols.marking_epoch)
        turnover_add(history, FIRST_MARKING_EPOCH, 0, 0);
    vm_read_count(vm, what);
}

static size_t name_unknown_code(struct code *code, uint64_t offset,
                                const struct profile_location **locations) {
    static const struct profile_location unknown = {
        {"[unknown Java code]", .flags = FUNCTION_UNNAMED}};
    *locations = &unknown;
    return 1;
}

static bool is_readable(const struct vm *vm) {
    return remote_word(vm->pid, vm->symbols.tables[TABLE_FIELDS][TABLE_STRIDE]);
}

enum vm_outcome vm_open(struct vm *vm, bool was_running, struct error *error) {
    if (!vm->symbols.tables[TABLE_FIELDS][TABLE_STRIDE]) {
        error_fill(error, 0, false, "it is not HotSpot for x86-64");
        return VM_UNKNOWN_LAYOUT;
    }
    vm->has_layout = vm->has_layout || layout_read(vm->pid, &vm->symbols, &vm->layout, error);
    if (!vm->has_layout)
        return is_readable(vm) ? VM_UNKNOWN_LAYOUT : VM_UNREADABLE;
    if (!read_heaps(vm) || !choose_counts(vm))
        return is_readable(vm) ? VM_NOT_READY : VM_UNREADABLE;
    for (enum freeable what = 0; what < FREEABLE_COUNT; what++)
        begin_history(vm, what, was_running);
    vm->owes_inlining_note = !layout_flag_is_set(vm->pid, &vm->layout, "DebugNonSafepoints");
    vm->unknown_code = (struct code){JAVA_OBJECT, name_unknown_code};
    return VM_OPEN;
}

static void free_cache(struct vm_cache *cache) {
    arena_free(&cache->arena);
    intern_table_free(&cache->texts);
    vec_free(&cache->blobs);
    map_free(&cache->methods);
    map_free(&cache->scopes);
    map_free(&cache->call_sites);
    map_free(&cache->classes);
    *cache = (struct vm_cache){0};
}

void vm_close(struct vm *vm) {
    free_cache(&vm->cache);
    for (enum freeable what = 0; what < FREEABLE_COUNT; what++)
        turnover_free(&vm->counts[what].history);
}

uint64_t vm_read_count(struct vm *vm, enum freeable what) {
    struct watched_count *watched = &vm->counts[what];
    uint64_t before = clock_monotonic(), count = 0;
    for (size_t i = 0; i < COUNT_OF(watched->terms) && !vm->gone; i++) {
        uint8_t bytes[sizeof count];
        struct field term = watched->terms[i];
        struct cursor cursor = remote_read(vm->pid, term.offset, bytes, term.size);
        count += cursor_uint(&cursor, term.size);
        vm->gone = cursor.failed;
    }
    if (!vm->gone)
        turnover_add(&watched->history, count, before, clock_monotonic());
    return turnover_count(&watched->history);
}

void vm_set_time(struct vm *vm, uint64_t time) {
    if (!vm->gone && !vm->has_run_java)
        find_interpreter(vm);
    for (enum freeable what = 0; what < FREEABLE_COUNT; what++) {
        struct watched_count *watched = &vm->counts[what];
        if (!vm->gone && !turnover_was_read_since(&watched->history, time))
            vm_read_count(vm, what);
        watched->moment = turnover_moment(&watched->history, time);
    }
}

bool vm_trusts(struct vm *vm, enum freeable what, struct tenure *tenure, uint64_t trust_time) {
    const struct moment *moment = &vm->counts[what].moment;
    return (vm->gone || moment->time <= tenure->until + trust_time) &&
           tenure_covers(tenure, moment);
}

void vm_tidy(struct vm *vm) {
    for (enum freeable what = 0; what < FREEABLE_COUNT; what++)
        vm_read_count(vm, what);
    if (vm->cache.size > CACHE_SIZE_LIMIT && !vm->gone)
        free_cache(&vm->cache);
}

const struct code_heap *vm_heap_of(const struct vm *vm, uint64_t address) {
    for (size_t i = 0; i < vm->heap_count; i++)
        if (address >= vm->heaps[i].start && address < vm->heaps[i].end)
            return &vm->heaps[i];
    return NULL;
}

void *vm_allocate(struct vm *vm, size_t size) {
    vm->cache.size += size;
    return arena_alloc(&vm->cache.arena, size);
}

const char *vm_keep_text(struct vm *vm, const char *text) {
    uint32_t known = intern_count(&vm->cache.texts), id = intern_text(&vm->cache.texts, text);
    struct interned kept = intern_key(&vm->cache.texts, id);
    if (id > known)
        vm->cache.size += kept.size + sizeof kept;
    return kept.bytes;
}

struct cursor vm_copy(struct vm *vm, uint64_t start, uint64_t end) {
    if (end - start > COPY_SIZE_LIMIT || vm->cache.size > 4 * CACHE_SIZE_LIMIT)
        return (struct cursor){.failed = true};
    return remote_read(vm->pid, start, vm_allocate(vm, end - start), end - start);
}
