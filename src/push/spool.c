#include "push/spool.h"

#include "base/intern.h"
#include "base/text.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/file_facts.h"
#include "os/output.h"
#include "os/own_folder.h"
#include "os/path.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>

enum { BLOCK_SIZE = 4096, SLOT_LIMIT = 1024, REQUEST_SIZE_LIMIT = 64 << 20 };
/* One request that the server chokes on must not stand in the way of the others for ever. */
enum { FAILURES_PER_TURN = 3, STRIKE_LIMIT = 5 };

struct entry {
    uint64_t stamp, samples; /* they make its name */
    uint64_t size;           /* in whole blocks */
    unsigned failures, strikes;
    uint64_t sent_at_failure;
};

struct spool {
    char *path;
    int hold;
    uint64_t size_limit;

    pthread_mutex_t lock;
    VEC(struct entry) entries; /* oldest first */
    uint64_t size, last_stamp;
    uint64_t lent; /* a stamp, or 0 */
    struct push_counts counts;
};

static char *entry_path(const char *folder, const struct entry *entry) {
    return xasprintf("%s/%020" PRIu64 "-%" PRIu64 ".json", folder, entry->stamp, entry->samples);
}

static uint64_t in_blocks(uint64_t size) {
    return (size / BLOCK_SIZE + 1) * BLOCK_SIZE;
}

static void keep_entry(struct spool *spool, struct entry entry) {
    vec_push(&spool->entries, entry);
    spool->size += entry.size;
    spool->last_stamp = MAX_OF(spool->last_stamp, entry.stamp);
}

static void count(struct push_amount *amount, uint64_t samples) {
    amount->profiles++;
    amount->samples += samples;
}

static void remove_entry(struct spool *spool, struct entry *entry, struct push_amount *amount) {
    char *path = entry_path(spool->path, entry);
    remove(path);
    free(path);
    count(amount, entry->samples);
    spool->size -= entry->size;
    vec_remove(&spool->entries, (size_t)(entry - spool->entries.items), 1);
}

/* A file that was being written when perch died has more after ".json". */
static void take_up_file(struct spool *spool, const char *folder, const char *name) {
    char *rest, *path = xasprintf("%s/%s", folder, name);
    struct entry entry = {strtoull(name, &rest, 10)};
    entry.samples = *rest == '-' ? strtoull(rest + 1, &rest, 10) : 0;
    entry.size = in_blocks(file_facts_at(path).size);
    char *own_path = entry_path(spool->path, &entry);
    if (entry.stamp && text_equal(rest, ".json") && rename(path, own_path) == 0)
        keep_entry(spool, entry);
    else if (entry.stamp && text_starts_with(rest, ".json."))
        remove(path);
    free(own_path);
    free(path);
}

static void take_up_folder(struct spool *spool, const char *folder) {
    string_vec names = {0};
    file_list_folder(folder, &names);
    vec_each (name, &names)
        take_up_file(spool, folder, *name);
    string_vec_free(&names);
}

static bool hold_first_free_slot(struct spool *spool, const char *stem, int *slot,
                                 struct error *error) {
    for (*slot = 0; *slot < SLOT_LIMIT; ++*slot) {
        free(spool->path);
        spool->path = xasprintf("%s-%d", stem, *slot);
        if (!own_folder_make(spool->path, error))
            return false;
        if ((spool->hold = own_folder_hold(spool->path)) >= 0)
            return true;
        if (errno != EAGAIN)
            return error_system(error, errno, "cannot lock %s", spool->path);
    }
    return error_set(error, "too many recorders are using it");
}

static void take_up_later_slots(struct spool *spool, const char *stem, int slot) {
    for (bool exists = true; exists;) {
        char *path = xasprintf("%s-%d", stem, ++slot);
        exists = path_is_folder(path);
        int hold = exists && own_folder_make(path, NULL) ? own_folder_hold(path) : -1;
        if (hold >= 0)
            take_up_folder(spool, path);
        own_folder_release(hold);
        free(path);
    }
}

static int by_stamp(const void *a, const void *b) {
    return ORDER_OF(((const struct entry *)a)->stamp, ((const struct entry *)b)->stamp);
}

/* Whether there is room for `size` more. The one that is being sent stays. */
static bool make_room(struct spool *spool, uint64_t size) {
    for (size_t index = 0; spool->size + size > spool->size_limit;) {
        if (index == spool->entries.count || size > spool->size_limit)
            return false;
        if (spool->entries.items[index].stamp == spool->lent)
            index++;
        else
            remove_entry(spool, &spool->entries.items[index], &spool->counts.no_room);
    }
    return true;
}

struct spool *spool_open(const char *folder, const char *destination, uint64_t size_limit,
                         struct error *error) {
    struct spool *spool = xcalloc(1, sizeof *spool);
    *spool = (struct spool){.hold = -1, .size_limit = size_limit};
    pthread_mutex_init(&spool->lock, NULL);
    char *stem = xasprintf("%s%s%016" PRIx64, folder, text_ends_with(folder, "/") ? "" : "/",
                           hash_bytes(destination, strlen(destination)));
    int slot;
    if (hold_first_free_slot(spool, stem, &slot, error)) {
        take_up_folder(spool, spool->path);
        take_up_later_slots(spool, stem, slot);
        vec_sort(&spool->entries, by_stamp);
        make_room(spool, 0);
    } else {
        error_add_context(error, "the spool");
        spool_free(spool);
        spool = NULL;
    }
    free(stem);
    return spool;
}

void spool_free(struct spool *spool) {
    if (!spool)
        return;
    own_folder_release(spool->hold);
    pthread_mutex_destroy(&spool->lock);
    vec_free(&spool->entries);
    free(spool->path);
    free(spool);
}

const char *spool_path(const struct spool *spool) {
    return spool->path;
}

static bool write_entry(const struct spool *spool, const struct entry *entry,
                        const struct buffer *request, struct error *error) {
    char *path = entry_path(spool->path, entry);
    struct output *output = output_open(path, OUTPUT_RECORDING, error);
    free(path);
    if (output)
        fwrite(request->items, 1, request->count, output_stream(output));
    return output && output_close(output, error);
}

bool spool_add(struct spool *spool, const struct buffer *request, uint64_t samples,
               struct error *error) {
    pthread_mutex_lock(&spool->lock);
    struct entry entry = {MAX_OF(clock_wall(), spool->last_stamp + 1), samples,
                          in_blocks(request->count)};
    uint64_t dropped = spool->counts.no_room.profiles;
    error_fill(error, 0, false, "the spool is full");
    if (make_room(spool, entry.size) && write_entry(spool, &entry, request, error))
        keep_entry(spool, entry);
    else
        count(&spool->counts.no_room, samples);
    bool all_kept = spool->counts.no_room.profiles == dropped;
    pthread_mutex_unlock(&spool->lock);
    return all_kept;
}

static struct entry *next_entry(const struct spool *spool) {
    struct entry *best = NULL;
    vec_each (entry, &spool->entries)
        if (!best || entry->failures / FAILURES_PER_TURN < best->failures / FAILURES_PER_TURN)
            best = entry;
    return best;
}

bool spool_take(struct spool *spool, struct buffer *request) {
    pthread_mutex_lock(&spool->lock);
    for (struct entry *entry; !spool->lent && (entry = next_entry(spool));) {
        char *path = entry_path(spool->path, entry);
        request->count = 0;
        if (file_read(path, REQUEST_SIZE_LIMIT, request, NULL))
            spool->lent = entry->stamp;
        else
            remove_entry(spool, entry, &spool->counts.no_room);
        free(path);
    }
    bool taken = spool->lent;
    pthread_mutex_unlock(&spool->lock);
    return taken;
}

/* A failure counts against the request only if another has got through since its last. */
static bool is_hopeless(const struct spool *spool, struct entry *entry) {
    entry->strikes += entry->failures++ && entry->sent_at_failure != spool->counts.sent.profiles;
    entry->sent_at_failure = spool->counts.sent.profiles;
    return entry->strikes >= STRIKE_LIMIT;
}

bool spool_settle(struct spool *spool, enum spool_verdict verdict) {
    pthread_mutex_lock(&spool->lock);
    struct entry *entry = spool->entries.items;
    while (entry->stamp != spool->lent)
        entry++;
    spool->lent = 0;
    bool hopeless = verdict == SPOOL_FAILED && is_hopeless(spool, entry);
    if (verdict == SPOOL_SENT)
        remove_entry(spool, entry, &spool->counts.sent);
    else if (verdict == SPOOL_REFUSED || hopeless)
        remove_entry(spool, entry, &spool->counts.refused);
    pthread_mutex_unlock(&spool->lock);
    return !hopeless;
}

struct push_counts spool_counts(struct spool *spool) {
    pthread_mutex_lock(&spool->lock);
    struct push_counts counts = spool->counts;
    vec_each (entry, &spool->entries)
        count(&counts.waiting, entry->samples);
    pthread_mutex_unlock(&spool->lock);
    return counts;
}
