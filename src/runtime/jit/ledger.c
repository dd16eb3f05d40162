#include "runtime/jit/ledger.h"

#include "base/text.h"
#include "os/clock.h"

#include <limits.h>

/* A map whose line comes this long after its code has run does not say when anything happened. */
#define MAP_LAG_LIMIT (250 * MILLISECOND)

enum { GENERATION_LIMIT = 16 };

static size_t count_generations(const struct ledger *ledger) {
    size_t count = 0;
    for (; ledger; ledger = ledger->parent)
        count++;
    return count;
}

struct ledger *ledger_new(const struct runtime_process *process, struct ledger *parent) {
    struct ledger *ledger = xcalloc(1, sizeof *ledger);
    process_view_open(&ledger->view, process->pid, process->start, parent ? &parent->view : NULL);
    perf_map_init(&ledger->map, &ledger->view, process->was_running ? process->start : 0);
    ledger->references = 1;
    ledger->forked_at = process->start;
    if (parent && count_generations(parent) < GENERATION_LIMIT) {
        ledger_catch_up(parent, process->start);
        ledger->parent = parent;
        parent->references++;
    }
    return ledger;
}

void ledger_release(struct ledger *ledger) {
    while (ledger && --ledger->references == 0) {
        struct ledger *parent = ledger->parent;
        jitdump_free(ledger->dump);
        perf_map_free(&ledger->map);
        process_view_close(&ledger->view);
        free(ledger);
        ledger = parent;
    }
}

int ledger_dump_pid(const char *path) {
    const char *name = path_basename(path);
    if (!text_starts_with(name, "jit-") ||
        !(text_ends_with(name, ".dump") || text_ends_with(name, ".dump (deleted)")))
        return 0;
    long pid = strtol(name + strlen("jit-"), NULL, 10);
    return pid > 0 && pid <= INT_MAX ? (int)pid : 0;
}

/* A forked child has its parent's dump mapped too, until it opens its own. */
bool ledger_open_dump(struct ledger *ledger, const struct runtime_mapping *mapping,
                      struct error *error) {
    struct process_view *view = &ledger->view;
    int pid = ledger_dump_pid(mapping->path);
    if (ledger->dump || (view->start_ticks && pid != view->inner_pid && pid != view->pid))
        return true;
    int fd = process_view_open_file(view, mapping->path, error);
    if (fd < 0)
        fd = process_view_open_mapped(view, mapping->start, mapping->end);
    if (fd < 0)
        return false;
    uint64_t age = clock_wall() - view->born, now = clock_monotonic();
    ledger->dump = jitdump_new(fd, mapping->path, now - MIN_OF(age, now));
    jitdump_poll(ledger->dump);
    return true;
}

void ledger_poll(struct ledger *ledger, bool reopen) {
    if (ledger->ended)
        return;
    ledger->looked_at = clock_monotonic();
    perf_map_poll(&ledger->map, &ledger->view, reopen);
    if (ledger->dump)
        jitdump_poll(ledger->dump);
}

void ledger_prune(struct ledger *ledger, uint64_t horizon) {
    if (ledger->references > 1)
        return;
    timeline_prune(&ledger->map.timeline, horizon);
    if (ledger->dump)
        timeline_prune(&ledger->dump->timeline, horizon);
}

static bool is_same_code(const struct piece *a, const struct piece *b) {
    return a && b && a->start == b->start && text_equal(a->name, b->name);
}

/* A dump has exact times, but V8's is behind its map by as much as it likes, and the end of it is
 * lost if the process is killed. */
static struct binding weigh(const struct jitdump *dump, struct verdict mapped,
                            struct verdict dumped, uint64_t last) {
    bool up_to_date = dump && (last <= dump->frontier || !(dump->lagging || dump->unread));
    if (is_same_code(mapped.piece, dumped.piece))
        return (struct binding){mapped.piece, dumped.piece, dump,
                                dumped.doubtful || (!up_to_date && mapped.doubtful)};
    if (!dumped.piece || (mapped.piece && (!up_to_date || (dumped.early && !mapped.early))))
        return (struct binding){mapped.piece, .doubtful = mapped.doubtful};
    /* What is missing from the dump may have put other code there. */
    bool past_end = dump->unread && last > dump->frontier;
    return (struct binding){dumped.piece, dumped.piece, dump, dumped.doubtful || past_end};
}

static struct binding find_own(struct ledger *ledger, uint64_t address, uint64_t first,
                               uint64_t last, uint64_t *until) {
    struct verdict mapped = timeline_find(&ledger->map.timeline, address, first, last);
    struct verdict dumped = {.until = UINT64_MAX};
    if (ledger->dump)
        dumped = timeline_find(&ledger->dump->timeline, address, first, last);
    ledger->map.lagging |= mapped.early && mapped.piece->earliest > first + MAP_LAG_LIMIT;
    *until = MIN_OF(mapped.until, dumped.until);
    if (ledger->dump && ledger->dump->frontier >= last)
        *until = MIN_OF(*until, ledger->dump->frontier + 1);
    /* Where both agree, the map's doubt counts only for the time that the dump has not reached. */
    if (ledger->dump && mapped.doubtful && is_same_code(mapped.piece, dumped.piece) &&
        first < ledger->dump->frontier) {
        struct verdict tail = timeline_find(&ledger->map.timeline, address,
                                            MIN_OF(ledger->dump->frontier, last), last);
        mapped.doubtful = tail.doubtful || tail.piece != mapped.piece;
    }
    return weigh(ledger->dump, mapped, dumped, last);
}

struct binding ledger_find(struct ledger *ledger, uint64_t address, uint64_t first, uint64_t last,
                           uint64_t *until) {
    struct binding own = find_own(ledger, address, first, last, until);
    if (own.piece && own.piece->latest <= first)
        return own;
    struct binding inherited = {0};
    for (uint64_t unused; ledger->parent && !inherited.piece; ledger = ledger->parent)
        inherited =
            find_own(ledger->parent, address, ledger->forked_at, ledger->forked_at, &unused);
    if (!own.piece || (inherited.piece && own.piece->earliest > last))
        return inherited;
    /* Parent and child may each have put code at the next free address since. */
    own.doubtful |= inherited.piece && !inherited.doubtful && inherited.piece->latest < first &&
                    !text_equal(own.piece->name, inherited.piece->name);
    return own;
}

uint64_t ledger_version(const struct ledger *ledger) {
    return ledger->map.timeline.version + (ledger->dump ? ledger->dump->timeline.version : 0);
}

uint64_t ledger_version_at(const struct ledger *ledger, uint64_t address) {
    return timeline_version_at(&ledger->map.timeline, address) +
           (ledger->dump ? timeline_version_at(&ledger->dump->timeline, address) : 0);
}

bool ledger_awaits_dump(const struct ledger *ledger, const struct binding *binding, uint64_t time) {
    const struct jitdump *dump = ledger->dump;
    if (!dump || dump->damaged || time <= dump->frontier)
        return false;
    return !binding->piece || (binding->piece == binding->detail && dump->lagging);
}

bool ledger_is_current(const struct ledger *ledger, const struct piece *piece, uint64_t address) {
    const struct piece *newest = timeline_newest(&ledger->map.timeline, address);
    return !newest || newest == piece;
}
