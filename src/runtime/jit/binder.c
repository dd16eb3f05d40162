#include "runtime/jit/binder.h"

#include "base/units.h"
#include "runtime/jit/sighting.h"

#define SHORTEST_EPOCH (20 * MILLISECOND)
/* After this long a wait, each epoch is as long as all before it. */
#define PATIENCE (8 * SECOND)

enum { EPOCHS_PER_WAIT = 16 };

struct binder {
    struct runtime_host *host;
    struct ledger *ledger;
    enum arch arch;
    struct map current;      /* from an address to its latest sighting */
    struct map sure, unsure; /* from a piece to its objects */
    VEC(struct jit_object *) objects;
    struct jit_object *unknown; /* for code of which no dump is expected to tell */
    struct jit_object *epoch;
    uint64_t epoch_end, wait_began;
    uint64_t bound_version;
    bool has_new_sightings;
    struct arena texts;
};

struct binder *binder_new(struct runtime_host *host, struct ledger *ledger) {
    return xmemdup(&(struct binder){host, ledger}, sizeof(struct binder));
}

static struct jit_object *add_object(struct binder *binder, struct piece *piece) {
    vec_push(&binder->objects, jit_object_new(piece, binder->arch, &binder->texts));
    return vec_last(&binder->objects);
}

static struct jit_object *object_of_piece(struct binder *binder, struct piece *piece,
                                          bool doubtful) {
    struct map *objects = doubtful ? &binder->unsure : &binder->sure;
    struct jit_object *object = map_get_pointer(objects, (uintptr_t)piece);
    if (!object)
        map_put_pointer(objects, (uintptr_t)piece, object = add_object(binder, piece));
    return object;
}

static struct jit_object *object_of_epoch(struct binder *binder, uint64_t time) {
    uint64_t frontier = binder->ledger->dump->frontier;
    if (!binder->epoch || frontier > binder->wait_began)
        binder->wait_began = time;
    else if (time < binder->epoch_end)
        return binder->epoch;
    uint64_t wait = time - MIN_OF(time, binder->wait_began);
    binder->epoch_end =
        time + (wait > PATIENCE ? wait : MAX_OF(wait / EPOCHS_PER_WAIT, SHORTEST_EPOCH));
    return binder->epoch = add_object(binder, NULL);
}

/* The process's memory holds the code only as long as nothing has been put over it. */
static void fetch_code(struct binder *binder, struct jit_object *object,
                       const struct binding *binding, struct walk *walk) {
    if (object->sightings.count || jit_object_read_dump(object, binding))
        return;
    if (ledger_is_current(binder->ledger, binding->piece, walk_address(walk)))
        jit_object_read_memory(object, walk->finder);
}

static struct jit_object *choose_object(struct binder *binder, const struct binding *binding,
                                        struct walk *walk, uint64_t *until) {
    if (ledger_awaits_dump(binder->ledger, binding, walk->time)) {
        struct jit_object *epoch = object_of_epoch(binder, walk->time);
        *until = MIN_OF(*until, binder->epoch_end);
        return epoch;
    }
    if (!binding->piece)
        return binder->unknown ? binder->unknown : (binder->unknown = add_object(binder, NULL));
    struct jit_object *object = object_of_piece(binder, binding->piece, binding->doubtful);
    fetch_code(binder, object, binding, walk);
    return object;
}

static struct sighting *sight(struct binder *binder, struct walk *walk, uint64_t address) {
    uint64_t until;
    struct binding binding = ledger_find(binder->ledger, address, walk->time, walk->time, &until);
    binder->arch = walk->registers.arch;
    struct jit_object *object = choose_object(binder, &binding, walk, &until);
    struct sighting *sighting = sighting_at(object, address, walk->time, &binding);
    sighting->until = until;
    sighting->version = ledger_version(binder->ledger);
    sighting->first = MIN_OF(sighting->first, walk->time);
    binder->has_new_sightings |= !object->piece && binding.piece;
    map_put_pointer(&binder->current, address, sighting);
    return sighting;
}

enum step binder_step(struct binder *binder, struct walk *walk, const struct code_range *range) {
    ledger_catch_up(binder->ledger, walk->time);
    uint64_t address = walk_address(walk);
    struct sighting *sighting = map_get_pointer(&binder->current, address);
    if (!sighting || walk->time < sighting->last || walk->time >= sighting->until ||
        sighting->version != ledger_version(binder->ledger))
        sighting = sight(binder, walk, address);
    sighting->last = MAX_OF(sighting->last, walk->time);
    return sighting_step(sighting, walk, range);
}

/* Code is stored with its own object. One that has no samples gets a frame, by which readers find
 * the code of the function. */
static void keep_code(struct binder *binder, const struct sighting *sighting) {
    const struct binding *binding = &sighting->binding;
    if (!binding->detail)
        return;
    bool is_own = sighting->object->piece == binding->piece;
    struct jit_object *object =
        is_own ? sighting->object : object_of_piece(binder, binding->piece, false);
    bool is_stored = object->code.segment >= sighting->object->code.segment;
    if (!jit_object_read_dump(object, binding) && (is_stored || !object->code.description.code))
        return;
    binder->host->keep_code(binder->host, &object->code);
    if (!is_stored)
        binder->host->rename(binder->host, &object->code, binding->piece->start);
}

static void rebind(struct binder *binder, struct sighting *sighting, bool always) {
    uint64_t version = ledger_version_at(binder->ledger, sighting->address), until;
    if (version == sighting->checked && !always)
        return;
    sighting->checked = version;
    struct binding binding =
        ledger_find(binder->ledger, sighting->address, sighting->first, sighting->last, &until);
    if (!binding.piece)
        return;
    if (sighting_bind(sighting, &binding))
        binder->host->rename(binder->host, &sighting->object->code, sighting->address);
    keep_code(binder, sighting);
}

void binder_rebind(struct binder *binder, bool all) {
    uint64_t version = ledger_version(binder->ledger);
    if (!all && version == binder->bound_version && !binder->has_new_sightings)
        return;
    binder->bound_version = version;
    binder->has_new_sightings = false;
    for (size_t i = 0; i < binder->objects.count; i++) {
        const struct jit_object *object = binder->objects.items[i];
        map_each (entry, &object->sightings)
            rebind(binder, map_entry_pointer(entry), all || !object->piece);
    }
}

static bool is_finished(const struct binder *binder, const struct jit_object *object,
                        uint64_t horizon) {
    if (object == binder->unknown || object == binder->epoch ||
        (object->piece && !object->piece->replaced))
        return false;
    map_each (entry, &object->sightings)
        if (((const struct sighting *)map_entry_pointer(entry))->last >= horizon)
            return false;
    return true;
}

static void drop_object(struct binder *binder, struct jit_object *object) {
    map_each (entry, &object->sightings)
        if (map_get(&binder->current, entry->key) == entry->value)
            map_remove(&binder->current, entry->key);
    bool sure = map_get_pointer(&binder->sure, (uintptr_t)object->piece) == object;
    if (object->piece)
        map_remove(sure ? &binder->sure : &binder->unsure, (uintptr_t)object->piece);
    jit_object_free(object);
}

void binder_prune(struct binder *binder, uint64_t horizon) {
    size_t kept = 0;
    vec_each (object, &binder->objects) {
        if (is_finished(binder, *object, horizon))
            drop_object(binder, *object);
        else
            binder->objects.items[kept++] = *object;
    }
    binder->objects.count = kept;
}

struct frame_counts binder_count(const struct binder *binder) {
    struct frame_counts counts = {0};
    vec_each (object, &binder->objects)
        map_each (entry, &(*object)->sightings) {
            const struct sighting *sighting = map_entry_pointer(entry);
            counts.named += sighting->binding.piece != NULL;
            counts.unnamed += sighting->binding.piece == NULL;
        }
    return counts;
}

void binder_free(struct binder *binder) {
    if (!binder)
        return;
    vec_each (object, &binder->objects)
        jit_object_free(*object);
    vec_free(&binder->objects);
    map_free(&binder->current);
    map_free(&binder->sure);
    map_free(&binder->unsure);
    arena_free(&binder->texts);
    free(binder);
}
