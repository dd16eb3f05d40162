#include "view/info.h"

#include "analysis/inventory.h"
#include "base/units.h"
#include "view/json.h"
#include "view/number.h"

#include <math.h>

/* The counts of some events, summed. */
static void write_counts(struct json *json, const struct selection *selections, size_t count) {
    double samples = 0, kept = 0, doubtful = 0, truncated = 0, reasons[TRUNCATION_COUNT] = {0};
    uint64_t observations = 0, tallies[TALLY_COUNT] = {0};
    for (size_t i = 0; i < count; i++) {
        const struct selection *selection = &selections[i];
        struct cost cut = selection_truncated(selection);
        samples += cost_samples(&selection->whole, selection->event);
        kept += cost_samples(&selection->kept, selection->event);
        doubtful += cost_samples(&selection->doubtful, selection->event);
        truncated += cost_samples(&cut, selection->event);
        observations += selection->whole.observations;
        for (int reason = 0; reason < TRUNCATION_COUNT; reason++)
            reasons[reason] += cost_samples(&selection->by_truncation[reason], selection->event);
        for (int tally = 0; tally < TALLY_COUNT; tally++)
            tallies[tally] += selection->event->tallies[tally];
    }
    json_number(json, "samples", round(samples), 0);
    json_number(json, "kept_samples", round(kept), 0);
    json_integer(json, "observations", observations);
    json_integer(json, "lost", tallies[TALLY_LOST]);
    json_integer(json, "lost_records", tallies[TALLY_LOST_RECORDS]);
    json_integer(json, "throttled", tallies[TALLY_THROTTLED]);
    json_number(json, "doubtful", round(doubtful), 0);
    json_number(json, "truncated", round(truncated), 0);
    json_open_object(json, "truncated_by_reason", JSON_FLAT);
    for (int reason = TRUNCATION_NONE + 1; reason < TRUNCATION_COUNT; reason++)
        if (reasons[reason] > 0)
            json_number(json, truncation_key(reason), round(reasons[reason]), 0);
    json_close(json);
}

static void write_event(struct json *json, const struct selection *selection) {
    const struct profile_event *event = selection->event;
    json_open_object(json, NULL, JSON_LINES);
    json_string(json, "name", event->name);
    json_string(json, "unit", unit_name(event->unit));
    json_integer(json, "period", event->period);
    json_integer(json, "frequency", event->frequency);
    json_bool(json, "wall", event->flags & EVENT_WALL);
    json_bool(json, "user_only", event->flags & EVENT_USER_ONLY);
    write_counts(json, selection, 1);
    json_integer(json, "weight", selection->whole.weight);
    json_open_object(json, "weight_by_state", JSON_FLAT);
    for (int state = 0; state < STATE_COUNT; state++)
        json_integer(json, thread_state_name(state), selection->by_state[state].weight);
    json_close(json);
    json_number(json, "unseen_percent", selection_unseen_percent(selection), 2);
    json_close(json);
}

static void write_texts(struct json *json, const char *key, const text_vec *texts) {
    json_open_array(json, key, JSON_LINES);
    vec_each (text, texts)
        json_string(json, NULL, *text);
    json_close(json);
}

static void write_inventory(struct json *json, const struct inventory *inventory) {
    json_open_object(json, "properties", JSON_LINES);
    vec_each (property, &inventory->properties)
        json_string(json, property->key, property->value);
    json_close(json);
    json_integer(json, "processes", inventory->processes);
    json_integer(json, "threads", inventory->threads);
    json_integer(json, "stacks", inventory->stacks);
    json_open_array(json, "modules", JSON_LINES);
    vec_each (module, &inventory->modules) {
        json_open_object(json, NULL, JSON_FLAT);
        json_string(json, "name", module->object->name);
        json_string(json, "path", module->object->path);
        json_string(json, "build_id", module->object->build_id);
        json_number(json, "samples", round(module->samples), 0);
        json_number(json, "unnamed", round(module->unnamed), 0);
        json_close(json);
    }
    json_close(json);
}

void write_info_json(FILE *out, const struct analysis *analysis, const selection_vec *selections) {
    const struct profile *profile = analysis->profile;
    const struct selection *first = selections_main(selections);
    uint64_t started = profile_start_wall(profile);
    struct json json = {out};
    json_open_object(&json, NULL, JSON_LINES);
    json_string(&json, "sampler", profile_property(profile, PROPERTY_SAMPLER));
    json_string(&json, "command", profile_property(profile, PROPERTY_COMMAND));
    json_open_array(&json, "events", JSON_FLAT);
    vec_each (selection, selections)
        json_string(&json, NULL, selection->event->name);
    json_close(&json);
    write_counts(&json, selections->items, selections->count);
    json_number(&json, "unseen_percent", first ? selection_unseen_percent(first) : NAN, 2);
    json_number(&json, "started", started ? (double)started / SECOND : NAN, 3);
    json_number(&json, "duration_seconds", (double)analysis_duration(analysis) / SECOND, 6);
    json_bool(&json, "complete", !profile->damage.count);
    json_integer(&json, "bytes", profile->size);
    json_integer(&json, "segments", profile->segments.count);
    write_texts(&json, "notes", &profile->notes);
    write_texts(&json, "damage", &profile->damage);
    json_open_array(&json, "event_details", JSON_LINES);
    vec_each (selection, selections)
        write_event(&json, selection);
    json_close(&json);
    struct inventory inventory = inventory_take(analysis, selections);
    write_inventory(&json, &inventory);
    inventory_free(&inventory);
    json_close(&json);
}
