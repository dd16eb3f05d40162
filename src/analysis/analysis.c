#include "analysis/analysis.h"

#include "analysis/filter.h"
#include "base/text.h"

/* The id of the first thread that was offered with this identity. */
static uint32_t representative(struct intern_table *identities, u32_vec *firsts, uint32_t host,
                               const struct profile_thread *thread, uint64_t tid, uint32_t id) {
    uint64_t identity[] = {host, thread->pid, thread->process_start, tid};
    uint32_t index = intern_bytes(identities, identity, sizeof identity) - 1;
    if (index >= firsts->count) {
        vec_push(firsts, id);
        return id;
    }
    return firsts->items[index];
}

static void identify_hosts(struct analysis *analysis) {
    const struct profile *profile = analysis->profile;
    u32_vec hosts = {0};
    vec_each (segment, &profile->segments) {
        const char *name = profile_segment_property(segment, PROPERTY_HOST);
        vec_push(&hosts, intern_text(&analysis->hosts, *name ? name : "[unknown]"));
    }
    for (size_t id = 0; id < profile->threads.count; id++) {
        uint32_t segment = profile->threads.items[id].segment;
        analysis->threads[id].host = segment < hosts.count
                                         ? hosts.items[segment]
                                         : intern_text(&analysis->hosts, "[unknown]");
    }
    vec_free(&hosts);
}

static void identify_threads(struct analysis *analysis) {
    struct intern_table identities = {0};
    u32_vec latest = {0};
    for (uint32_t id = (uint32_t)analysis->profile->threads.count; id-- > 0;) {
        const struct profile_thread *thread = &analysis->profile->threads.items[id];
        uint32_t host = analysis->threads[id].host;
        analysis->threads[id].process =
            representative(&identities, &latest, host, thread, UINT64_MAX, id);
        analysis->threads[id].thread =
            representative(&identities, &latest, host, thread, thread->tid, id);
    }
    intern_table_free(&identities);
    vec_free(&latest);
}

static uint32_t add_task_label(struct analysis *analysis, const char *name, uint32_t number) {
    const char *shown = *name ? name : "[unnamed]";
    bool numbered = number && !analysis->settings->by.without_ids;
    char *text = numbered ? xasprintf("%s (%u)", shown, number) : xstrdup(shown);
    uint32_t label = name_table_add_label(&analysis->names, text, SYMBOL_GROUP);
    free(text);
    return label;
}

static void add_root_labels(struct analysis *analysis) {
    for (int state = 0; state < STATE_COUNT; state++)
        analysis->state_labels[state] =
            name_table_add_label(&analysis->names, thread_state_name(state), SYMBOL_GROUP);
    for (size_t id = 0; id < analysis->profile->threads.count; id++) {
        const struct profile_thread *thread = &analysis->profile->threads.items[id];
        analysis->threads[id].host_label =
            add_task_label(analysis, analysis_host(analysis, (uint32_t)id), 0);
        analysis->threads[id].process_label =
            add_task_label(analysis, thread->process_name, thread->pid);
        analysis->threads[id].thread_label = add_task_label(analysis, thread->name, thread->tid);
    }
}

bool event_name_is_short_for(const char *wanted, const char *name) {
    const char *colon = strchr(name, ':');
    return colon && (text_equal(colon + 1, wanted) ||
                     (text_starts_with(name, wanted) && name[strlen(wanted)] == ':'));
}

bool analysis_keeps_event(const struct analysis *analysis, uint32_t event) {
    const char *wanted = analysis->settings->event;
    const struct profile *profile = analysis->profile;
    uint64_t number;
    if (!wanted || text_equal(profile->events.items[event].name, wanted))
        return true;
    vec_each (other, &profile->events)
        if (text_equal(other->name, wanted))
            return false;
    return text_to_u64(wanted, &number)
               ? number == event + 1
               : event_name_is_short_for(wanted, profile->events.items[event].name);
}

static bool check_event(const struct analysis *analysis, struct error *error) {
    const struct profile *profile = analysis->profile;
    struct buffer names = {0};
    bool found = !analysis->settings->event;
    for (uint32_t event = 0; event < profile->events.count; event++) {
        found |= analysis_keeps_event(analysis, event);
        buffer_printf(&names, "%s%s", event ? ", " : "", profile->events.items[event].name);
    }
    if (!found)
        error_fill(error, 0, false, "the recording has no event '%s'; it has %s",
                   analysis->settings->event, names.count ? buffer_text(&names) : "none");
    vec_free(&names);
    return found;
}

struct analysis *analysis_new(struct profile *profile, const struct analysis_settings *settings,
                              struct error *error) {
    struct analysis *analysis = xcalloc(1, sizeof *analysis);
    analysis->profile = profile;
    analysis->settings = settings;
    analysis->threads = xcalloc(profile->threads.count + 1, sizeof *analysis->threads);
    identify_hosts(analysis);
    identify_threads(analysis);
    name_table_fill(&analysis->names, profile, settings->full_names);
    if (settings->by.count)
        add_root_labels(analysis);
    if (check_event(analysis, error) && filter_prepare(analysis, error) &&
        shape_fill(&analysis->shape, profile, &analysis->names, settings, error))
        return analysis;
    analysis_free(analysis);
    return NULL;
}

void analysis_free(struct analysis *analysis) {
    if (!analysis)
        return;
    name_table_free(&analysis->names);
    shape_free(&analysis->shape);
    intern_table_free(&analysis->hosts);
    free(analysis->threads);
    vec_free(&analysis->times);
    free(analysis);
}

struct filtered_scan {
    const struct analysis *analysis;
    bool *kept_events;
    sample_visitor *visit;
    void *context;
};

static void visit_if_kept(void *context, const struct profile_sample *sample) {
    const struct filtered_scan *scan = context;
    if (scan->kept_events[sample->event] && scan->analysis->shape.kept[sample->stack])
        filter_sample(scan->analysis, sample, scan->visit, scan->context);
}

void analysis_scan(const struct analysis *analysis, sample_visitor *visit, void *context) {
    size_t events = analysis->profile->events.count;
    struct filtered_scan scan = {analysis, xcalloc(events + 1, sizeof(bool)), visit, context};
    for (uint32_t event = 0; event < events; event++)
        scan.kept_events[event] = analysis_keeps_event(analysis, event);
    profile_scan(analysis->profile, visit_if_kept, &scan);
    free(scan.kept_events);
}

size_t analysis_roots(const struct analysis *analysis, uint32_t thread, enum thread_state state,
                      uint32_t labels[ROOT_COUNT]) {
    const struct root_frames *by = &analysis->settings->by;
    if (!by->count)
        return 0;
    const struct thread_facts *facts = &analysis->threads[thread];
    const uint32_t all[ROOT_COUNT] = {[ROOT_PROCESS] = facts->process_label,
                                      [ROOT_THREAD] = facts->thread_label,
                                      [ROOT_STATE] = analysis->state_labels[state],
                                      [ROOT_HOST] = facts->host_label};
    for (size_t i = 0; i < by->count; i++)
        labels[i] = all[by->items[i]];
    return by->count;
}

static void reverse(u32_vec *ids) {
    for (size_t low = 0, high = ids->count; low + 1 < high; low++, high--) {
        uint32_t moved = ids->items[low];
        ids->items[low] = ids->items[high - 1];
        ids->items[high - 1] = moved;
    }
}

void analysis_stack(const struct analysis *analysis, uint32_t stack, uint32_t thread,
                    enum thread_state state, u32_vec *labels) {
    const struct profile_stack *stacks = analysis->profile->stacks.items;
    const uint32_t *first_label = analysis->names.first_label.items;
    struct shaped_stack shaped = analysis->shape.stacks[stack];
    labels->count = 0;
    vec_push(labels, shaped.leaf);
    for (uint32_t id = shaped.end; id; id = stacks[id].callers) {
        uint32_t frame = stacks[id].frame;
        uint32_t label = id == shaped.end ? shaped.leaf : first_label[frame + 1];
        while (label-- > first_label[frame])
            if (!analysis->shape.hidden[label])
                vec_push(labels, label);
    }
    uint32_t roots[ROOT_COUNT];
    for (size_t i = analysis_roots(analysis, thread, state, roots); i-- > 0;)
        vec_push(labels, roots[i]);
    reverse(labels);
}
