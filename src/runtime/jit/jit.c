#include "runtime/jit/jit.h"

#include "base/text.h"
#include "base/units.h"
#include "runtime/kind.h"
#include "unwind/frame_pointer.h"

#include <inttypes.h>

/* No sample is expected to be older than this when it arrives. */
#define MEMORY_TIME (20 * SECOND)

void jit_inherit(struct jit *child, const struct jit *parent) {
    child->inherited = parent->ledger ? parent->ledger : parent->inherited;
    if (child->inherited)
        child->inherited->references++;
}

struct ledger *jit_ledger(struct jit *jit) {
    if (!jit->ledger) {
        jit->ledger = ledger_new(jit->process, jit->inherited);
        ledger_release(jit->inherited);
        jit->inherited = NULL;
        ledger_poll(jit->ledger, false);
    }
    return jit->ledger;
}

bool jit_has_announced(struct jit *jit, const struct walk *walk) {
    if (!jit->ledger)
        return false;
    ledger_catch_up(jit->ledger, walk->time);
    const struct jitdump *dump = jit->ledger->dump;
    return timeline_newest(&jit->ledger->map.timeline, walk_address(walk)) ||
           (dump && timeline_newest(&dump->timeline, walk_address(walk)));
}

struct frame_counts jit_count(const struct jit *jit) {
    return jit->binder ? binder_count(jit->binder) : (struct frame_counts){0};
}

bool jit_may_hold_code(const struct runtime_mapping *mapping) {
    return !mapping->binary && (*mapping->path != '[' || text_starts_with(mapping->path, "[anon"));
}

/* The process is looked at early, since it may be gone by its first sample. */
void jit_mapped(struct jit *jit, const struct runtime_mapping *mapping) {
    if (!jit->process->host->live || !jit_may_hold_code(mapping))
        return;
    struct ledger *ledger = jit_ledger(jit);
    struct error error;
    if (ledger_dump_pid(mapping->path) && !ledger_open_dump(ledger, mapping, &error))
        runtime_note(jit->process, "%s", error.message);
}

enum step jit_step(struct jit *jit, struct walk *walk, const struct code_range *range) {
    if (!jit->process->host->live)
        return step_unknown_code(NULL, walk, range);
    if (!jit->binder)
        jit->binder = binder_new(jit->process->host, jit_ledger(jit));
    return binder_step(jit->binder, walk, range);
}

static void tell_of_map(struct jit *jit, const struct perf_map *map) {
    if (map->refusal)
        runtime_note(jit->process, "%s", map->refusal);
    /* V8 breaks lines by itself, and its dump makes up for that. */
    if (jit->ledger->dump && jit->ledger->dump->of_v8 && !jit_count(jit).unnamed)
        return;
    if (map->bad_lines > jit->bad_lines_told)
        runtime_note(jit->process, "%s: %" PRIu64 " line%s could not be used", map->path,
                     map->bad_lines, map->bad_lines == 1 ? "" : "s");
    if (map->last_line_cut)
        runtime_note(jit->process, "%s: 1 line, the last, is incomplete", map->path);
    jit->bad_lines_told = map->bad_lines;
}

/* The dump of a running process may end anywhere for now. */
static void tell_of_dump(struct jit *jit, const struct jitdump *dump) {
    const struct ledger *ledger = jit->ledger;
    if (dump->bad_records > jit->bad_records_told)
        runtime_note(jit->process, "%s: %" PRIu64 " record%s could not be used", dump->path,
                     dump->bad_records, dump->bad_records == 1 ? "" : "s");
    jit->bad_records_told = dump->bad_records;
    if (ledger->map.timeline.version && dump->of_v8)
        return;
    if (dump->unread && (dump->damaged || ledger->ended))
        runtime_note(jit->process, "%s is %s: its last %" PRIu64 " byte%s could not be used",
                     dump->path, dump->damaged ? "damaged" : "cut short", dump->unread,
                     dump->unread == 1 ? "" : "s");
    else if (!ledger->ended && (dump->lagging || !dump->offset) && jit_count(jit).unnamed)
        runtime_note(jit->process, "%s is written late, and has yet to name some code", dump->path);
}

static uint64_t horizon_of(const struct ledger *ledger) {
    uint64_t horizon = ledger->looked_at - MIN_OF(ledger->looked_at, MEMORY_TIME);
    return ledger->dump && !ledger->dump->damaged ? MIN_OF(horizon, ledger->dump->frontier)
                                                  : horizon;
}

void jit_settle(struct jit *jit, bool last) {
    struct ledger *ledger = jit->ledger;
    if (!ledger || ledger->ended || (last && !jit->binder))
        return;
    bool gone = last && !process_view_is_alive(&ledger->view);
    ledger_poll(ledger, true);
    ledger->ended = gone;
    if (last)
        perf_map_conclude(&ledger->map);
    if (jit->binder) {
        binder_rebind(jit->binder, last);
        binder_prune(jit->binder, horizon_of(ledger));
    }
    ledger_prune(ledger, horizon_of(ledger));
    if (last)
        tell_of_map(jit, &ledger->map);
    if (last && ledger->dump)
        tell_of_dump(jit, ledger->dump);
}

void jit_free(struct jit *jit) {
    binder_free(jit->binder);
    ledger_release(jit->ledger);
    ledger_release(jit->inherited);
}
