#include "analysis/timeline.h"
#include "view/export.h"
#include "view/json.h"
#include "view/number.h"

/* Beyond this many frames in all, a file would be too large for a browser, and samples of one stack
 * are summed instead of listed in order of time. */
#define MOST_FRAMES_IN_ORDER 10e6

/* One of speedscope's profiles. */
struct track {
    uint32_t thread;
    uint64_t weight;
    cell_vec cells;
};

struct export {
    const struct analysis *analysis;
    const struct selection *selection;
    enum export_weight weight;
    bool merge_threads;
    VEC(struct track) tracks;
    struct map track_ids; /* by thread */
    uint32_t *frame_ids;  /* for each symbol: its index among the frames, plus 1 */
    u32_vec frames;       /* a label for each */
    struct cost written;
    struct json json;
};

static void add_cell(struct export *export, const struct cell *cell) {
    uint32_t thread = export->merge_threads ? 0 : export->analysis->threads[cell->thread].thread;
    size_t index = map_get_or_put(&export->track_ids, thread, export->tracks.count + 1) - 1;
    if (index == export->tracks.count)
        vec_push(&export->tracks, (struct track){thread});
    struct track *track = &export->tracks.items[index];
    struct cell *last = track->cells.count ? &vec_last(&track->cells) : NULL;
    track->weight += cell->cost.weight;
    if (last && last->stack == cell->stack && last->thread == cell->thread &&
        last->state == cell->state)
        cost_add(&last->cost, &cell->cost);
    else
        vec_push(&track->cells, *cell);
}

static void add_sample(void *context, const struct profile_sample *sample) {
    struct export *export = context;
    if (&export->analysis->profile->events.items[sample->event] == export->selection->event)
        add_cell(export, &(struct cell){sample->stack, sample->thread, sample->cpu, sample->state,
                                        cost_of_sample(sample)});
}

static int compare_tracks(const void *left, const void *right) {
    const struct track *a = left, *b = right;
    return a->weight != b->weight ? ORDER_OF(b->weight, a->weight) : ORDER_OF(a->thread, b->thread);
}

static void fill_tracks(struct export *export) {
    double frames = 0;
    vec_each (cell, &export->selection->cells)
        frames += (double)cell->cost.observations *
                  (export->analysis->profile->stacks.items[cell->stack].depth + 1);
    if (frames <= MOST_FRAMES_IN_ORDER && export->analysis->span.start)
        analysis_scan_in_order(export->analysis, add_sample, export);
    else
        vec_each (cell, &export->selection->cells)
            add_cell(export, cell);
    vec_sort(&export->tracks, compare_tracks);
}

static void write_stacks(struct export *export, const struct track *track) {
    u32_vec labels = {0};
    json_open_array(&export->json, "samples", JSON_FLAT);
    vec_each (cell, &track->cells) {
        analysis_stack(export->analysis, cell->stack, cell->thread, cell->state, &labels);
        json_open_array(&export->json, NULL, JSON_FLAT);
        vec_each (label, &labels) {
            uint32_t *id = &export->frame_ids[analysis_label(export->analysis, *label)->symbol];
            if (!*id) {
                vec_push(&export->frames, *label);
                *id = (uint32_t) export->frames.count;
            }
            json_integer(&export->json, NULL, *id - 1);
        }
        json_close(&export->json);
    }
    json_close(&export->json);
    vec_free(&labels);
}

static void write_weights(struct export *export, const struct track *track) {
    const struct profile_event *event = export->selection->event;
    bool in_unit = export->weight == WEIGHT_PERIOD;
    uint64_t sum = 0;
    json_open_array(&export->json, "weights", JSON_FLAT);
    vec_each (cell, &track->cells) {
        uint64_t weight =
            in_unit ? cell->cost.weight : cost_add_rounded(&export->written, &cell->cost, event);
        json_integer(&export->json, NULL, weight);
        sum += weight;
    }
    json_close(&export->json);
    json_string(&export->json, "unit",
                in_unit && event->unit != UNIT_COUNT ? unit_name(event->unit) : "none");
    json_integer(&export->json, "startValue", 0);
    json_integer(&export->json, "endValue", sum);
}

static void write_track(struct export *export, const struct track *track) {
    const struct profile_thread *thread = &export->analysis->profile->threads.items[track->thread];
    char *name = export->merge_threads || !thread->tid
                     ? xstrdup(export->selection->event->name)
                     : xasprintf("%s (%u)", thread->name, thread->tid);
    json_open_object(&export->json, NULL, JSON_LINES);
    json_string(&export->json, "type", "sampled");
    json_string(&export->json, "name", name);
    write_stacks(export, track);
    write_weights(export, track);
    json_close(&export->json);
    free(name);
}

static void write_frames(struct export *export) {
    struct json *json = &export->json;
    json_open_object(json, "shared", JSON_LINES);
    json_open_array(json, "frames", JSON_LINES);
    vec_each (id, &export->frames) {
        const struct label *label = analysis_label(export->analysis, *id);
        const struct symbol *symbol = analysis_symbol(export->analysis, label->symbol);
        json_open_object(json, NULL, JSON_FLAT);
        json_string(json, "name", symbol->name);
        if (*label->file || *symbol->module)
            json_string(json, "file", *label->file ? label->file : symbol->module);
        json_close(json);
    }
    json_close(json);
    json_close(json);
}

void write_speedscope(FILE *out, const struct analysis *analysis, const struct selection *selection,
                      enum export_weight weight, bool merge_threads) {
    struct export export = {analysis, selection, weight, merge_threads, .json = {out}};
    export.frame_ids = xcalloc(analysis->names.symbols.count, sizeof *export.frame_ids);
    fill_tracks(&export);
    struct json *json = &export.json;
    const char *command = profile_property(analysis->profile, PROPERTY_COMMAND);
    json_open_object(json, NULL, JSON_LINES);
    json_string(json, "$schema", "https://www.speedscope.app/file-format-schema.json");
    json_string(json, "exporter", "perch@" PERCH_VERSION);
    json_string(json, "name", *command ? command : selection->event->name);
    json_integer(json, "activeProfileIndex", 0);
    json_open_array(json, "profiles", JSON_LINES);
    vec_each (track, &export.tracks) {
        write_track(&export, track);
        vec_free(&track->cells);
    }
    json_close(json);
    write_frames(&export);
    json_close(json);
    vec_free(&export.tracks);
    vec_free(&export.frames);
    map_free(&export.track_ids);
    free(export.frame_ids);
}
