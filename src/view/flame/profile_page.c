#include "view/flame/document.h"

static void write_tracks(struct json *json, const struct profile *profile,
                         const struct flame_timeline *timeline) {
    json_open_array(json, "tracks", JSON_LINES);
    vec_each (track, &timeline->tracks) {
        const struct profile_thread *thread = &profile->threads.items[track->thread];
        json_open_object(json, NULL, JSON_FLAT);
        flame_json_text(json, "name", thread->name);
        flame_json_text(json, "process", thread->process_name);
        json_integer(json, "pid", thread->pid);
        json_integer(json, "tid", thread->tid);
        json_integer(json, "others", track->others);
        json_close(json);
    }
    json_close(json);
}

static void write_base(struct json *json, const struct cost *base) {
    json_open_object(json, "base", JSON_FLAT);
    json_integer(json, "weight", base->weight);
    json_integer(json, "sampled", base->sampled);
    json_number(json, "variance", base->variance, 3);
    json_close(json);
}

void write_flame_page(FILE *out, const struct analysis *analysis, const struct selection *selection,
                      const struct flame_options *options) {
    struct flame_graph graph = {.by_line = true};
    uint32_t *leaves = flame_graph_add(&graph, &(struct flame_input){analysis, &selection->cells});
    flame_graph_sum(&graph);
    struct flame_timeline timeline = flame_timeline_gather(analysis, selection, leaves);
    free(leaves);

    struct json json = {out};
    string_vec sentences = {0};
    flame_sentences(analysis, selection, &sentences);
    flame_document_begin(&json, flame_title(analysis->profile, options->title), &sentences,
                         selection->event);
    json_bool(&json, "inverted", options->inverted);
    write_base(&json, &selection->base);
    json_integer(&json, "tick", timeline.tick);
    json_integer(&json, "ticks", timeline.ticks);
    write_tracks(&json, analysis->profile, &timeline);
    flame_document_end(&json, &graph, &timeline.entries, selection->event->period, options);
    flame_timeline_free(&timeline);
    flame_graph_free(&graph);
}
