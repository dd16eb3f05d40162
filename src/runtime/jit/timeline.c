#include "runtime/jit/timeline.h"

#include "base/text.h"
#include "base/units.h"

#define LARGE_SIZE MIB
#define FUNCTION_SIZE (32 * KIB)
#define MEMORY_LIMIT (512 * MIB)

enum { GRANULE_BITS = 11, LARGE_LIMIT = 1024, PRUNE_MARGIN = 8192, GRANULE_COST = 128 };
/* More rivals than this for one address are not weighed; the verdict is then in doubt. */
enum { RIVAL_LIMIT = 256 };

struct granule {
    piece_vec pieces;
    uint64_t version;
};

static const piece_vec no_pieces;

static bool covers(const struct piece *piece, uint64_t address) {
    return address - piece->start < piece->size;
}

static struct granule *granule_at(const struct timeline *timeline, uint64_t address) {
    return map_get_pointer(&timeline->granules, address >> GRANULE_BITS);
}

static void index_piece(struct timeline *timeline, struct piece *piece) {
    vec_push(&timeline->pieces, piece);
    timeline->memory += sizeof *piece + strlen(piece->name);
    if (piece->size > LARGE_SIZE) {
        vec_push(&timeline->large, piece);
        timeline->large_version = timeline->version;
        return;
    }
    uint64_t last = (piece->start + piece->size - 1) >> GRANULE_BITS;
    for (uint64_t key = piece->start >> GRANULE_BITS; key <= last; key++) {
        struct granule *granule = map_get_pointer(&timeline->granules, key);
        timeline->memory += granule ? sizeof piece : GRANULE_COST;
        if (!granule)
            map_put_pointer(&timeline->granules, key, granule = xcalloc(1, sizeof *granule));
        vec_push(&granule->pieces, piece);
        granule->version = timeline->version;
    }
}

struct piece *timeline_add(struct timeline *timeline, const struct piece *piece, const char *name) {
    if (!piece->size || piece->start + piece->size < piece->start ||
        timeline->memory > MEMORY_LIMIT ||
        (piece->size > LARGE_SIZE && timeline->large.count >= LARGE_LIMIT))
        return NULL;
    size_t length = strnlen(name, PIECE_NAME_LIMIT);
    struct piece *copy = xcalloc(1, sizeof *copy + length + 1);
    *copy = *piece;
    copy->name = memcpy(copy + 1, name, length);
    copy->serial = ++timeline->version;
    index_piece(timeline, copy);
    return copy;
}

/* Goes through the pieces that cover an address, newest first. */
struct history {
    uint64_t address;
    piece_vec small, large; /* borrowed; the counts fall */
};

static struct history history_of(const struct timeline *timeline, uint64_t address) {
    const struct granule *granule = granule_at(timeline, address);
    return (struct history){address, granule ? granule->pieces : no_pieces, timeline->large};
}

static uint64_t next_serial(piece_vec *pieces, uint64_t address) {
    while (pieces->count && !covers(vec_last(pieces), address))
        pieces->count--;
    return pieces->count ? vec_last(pieces)->serial : 0;
}

static struct piece *go_back(struct history *history) {
    uint64_t small = next_serial(&history->small, history->address);
    piece_vec *from =
        next_serial(&history->large, history->address) > small ? &history->large : &history->small;
    return from->count ? from->items[--from->count] : NULL;
}

struct piece *timeline_newest(const struct timeline *timeline, uint64_t address) {
    struct history history = history_of(timeline, address);
    return go_back(&history);
}

uint64_t timeline_version_at(const struct timeline *timeline, uint64_t address) {
    const struct granule *granule = granule_at(timeline, address);
    return MAX_OF(granule ? granule->version : 0, timeline->large_version);
}

static uint64_t likely_time(const struct piece *piece) {
    return piece->earliest + (piece->latest - piece->earliest) / 2;
}

static uint64_t next_change(const struct piece *piece, uint64_t time) {
    if (piece->earliest > time)
        return piece->earliest;
    return likely_time(piece) > time ? likely_time(piece)
           : piece->latest > time    ? piece->latest
                                     : UINT64_MAX;
}

/* Passes over the pieces that came after `time`, and gives the first that may have come before. */
static struct piece *go_back_to(struct history *history, uint64_t time, struct verdict *verdict) {
    struct piece *piece;
    while ((piece = go_back(history)) && piece->earliest > time) {
        /* Of those that came together, the last is the one that stayed. */
        if (piece->earliest < verdict->until)
            *verdict = (struct verdict){piece, true, true, piece->earliest};
    }
    return piece;
}

struct verdict timeline_find(const struct timeline *timeline, uint64_t address, uint64_t first,
                             uint64_t last) {
    struct history history = history_of(timeline, address);
    struct verdict verdict = {.until = UINT64_MAX};
    struct piece *piece = go_back_to(&history, last, &verdict);
    if (!piece)
        return verdict;
    verdict = (struct verdict){piece, .until = verdict.until};
    uint64_t end = last + 1, longest = 0;
    for (int rivals = 0; piece; rivals++) {
        struct piece *older = piece->latest > first ? go_back(&history) : NULL;
        uint64_t begin = older ? MIN_OF(MAX_OF(likely_time(piece), first), end) : first;
        verdict.doubtful |= piece->doubtful || !text_equal(piece->name, verdict.piece->name);
        verdict.until = MIN_OF(verdict.until, next_change(piece, last));
        verdict.early = !older && piece->earliest > first;
        if (end - begin > longest) {
            longest = end - begin;
            verdict.piece = piece;
        }
        end = begin;
        verdict.doubtful |= verdict.early || rivals == RIVAL_LIMIT;
        piece = rivals < RIVAL_LIMIT ? older : NULL;
    }
    return verdict;
}

/* A function does not survive the loss of its first byte. A large piece may be a region that has
 * functions in it. */
static bool is_replaced(const struct timeline *timeline, const struct piece *piece,
                        uint64_t horizon) {
    enum { LOOK_LIMIT = 4096 };
    struct history history = history_of(timeline, piece->start);
    const struct piece *later = go_back(&history);
    for (int looks = 0; later && later != piece && looks < LOOK_LIMIT; looks++) {
        if (later->latest < horizon && (piece->size <= FUNCTION_SIZE || later->size >= piece->size))
            return true;
        later = go_back(&history);
    }
    return false;
}

static void forget_index(struct timeline *timeline) {
    map_each (entry, &timeline->granules) {
        vec_free(&((struct granule *)map_entry_pointer(entry))->pieces);
        free(map_entry_pointer(entry));
    }
    map_free(&timeline->granules);
    vec_free(&timeline->large);
    timeline->memory = 0;
}

void timeline_prune(struct timeline *timeline, uint64_t horizon) {
    if (timeline->pieces.count < timeline->prune_at + PRUNE_MARGIN)
        return;
    piece_vec kept = {0}, unused = {0};
    vec_each (piece, &timeline->pieces) {
        piece_vec *list = (*piece)->replaced && !(*piece)->users ? &unused : &kept;
        vec_push(list, *piece);
        (*piece)->replaced = (*piece)->replaced || is_replaced(timeline, *piece, horizon);
    }
    forget_index(timeline);
    timeline->pieces.count = 0;
    vec_each (piece, &kept)
        index_piece(timeline, *piece);
    vec_each (piece, &unused)
        free(*piece);
    timeline->prune_at = kept.count + kept.count / 4;
    vec_free(&kept);
    vec_free(&unused);
}

void timeline_free(struct timeline *timeline) {
    forget_index(timeline);
    vec_each (piece, &timeline->pieces)
        free(*piece);
    vec_free(&timeline->pieces);
}
