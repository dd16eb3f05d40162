#include "view/header.h"

#include "analysis/interval.h"
#include "base/text.h"
#include "view/number.h"

#include <math.h>

enum {
    TOO_FEW_SAMPLES = 100, /* ±10 points */
    FEW_SAMPLES = 400,     /* ±5 */
    ENOUGH_SAMPLES = 1000, /* ±3 */
    NOTABLE_PERCENT = 1,
    NOTABLE_UNNAMED_PERCENT = 10,
    NOTABLE_PERIODS = 3, /* every thread ends within a period, whose start goes unseen */
};

static const char *plural(double count) {
    return round(count) == 1 ? "" : "s";
}

static void append_rate(struct buffer *text, const struct selection *selection) {
    const struct profile_event *event = selection->event;
    const struct cost *running = &selection->by_state[STATE_RUNNING];
    if (event->frequency) {
        double samples = cost_samples(running, event), observed = (double)running->observations;
        buffer_printf(text, " at %s Hz", format_count((double)event->frequency).text);
        if (observed < 0.9 * samples)
            buffer_printf(text, " (really %s Hz)",
                          format_count((double)event->frequency * observed / samples).text);
    } else if (event->period > 1) {
        buffer_printf(text, ", one every %s",
                      format_amount((double)event->period, event->unit).text);
    }
}

static void append_states(struct buffer *text, const struct selection *selection) {
    const char *separator = ":";
    for (int state = 0; state < STATE_COUNT; state++) {
        const struct cost *cost = &selection->by_state[state];
        if (!cost->weight && state == STATE_RUNNABLE)
            continue;
        buffer_printf(text, "%s %s %s", separator,
                      format_percent(cost_percent(cost, &selection->whole)).text,
                      thread_state_name(state));
        separator = ",";
    }
}

static void append_amount(struct buffer *text, const struct selection *selection) {
    const struct profile_event *event = selection->event;
    struct number_text amount = format_amount((double)selection->whole.weight, event->unit);
    if (event->flags & EVENT_WALL) {
        buffer_printf(text, ", %s of real time over all threads", amount.text);
        append_states(text, selection);
    } else if (event->unit == UNIT_NANOSECONDS) {
        buffer_printf(text, ", %s of CPU", amount.text);
    } else if (weight_differs_from_samples(selection)) {
        buffer_printf(text, ", %s in all", amount.text);
    }
}

bool weight_differs_from_samples(const struct selection *selection) {
    return selection->event->unit != UNIT_COUNT ||
           (double)selection->whole.weight != cost_samples(&selection->whole, selection->event);
}

static void append_trust(struct buffer *text, const struct selection *selection) {
    const uint64_t *tallies = selection->event->tallies;
    double whole = cost_percent(&selection->by_truncation[TRUNCATION_NONE], &selection->whole);
    double lost = (double)tallies[TALLY_LOST], throttled = (double)tallies[TALLY_THROTTLED];
    buffer_printf(text, " %s of stacks whole, ", whole < 100 ? format_percent(whole).text : "100%");
    if (lost > 0)
        buffer_printf(
            text, "%s lost (%s)", format_count(lost).text,
            format_percent(percent_of(lost, lost + (double)selection->whole.observations)).text);
    else
        buffer_append_text(text, "none lost");
    if (throttled > 0)
        buffer_printf(text, ", throttled %s time%s", format_count(throttled).text,
                      plural(throttled));
    buffer_append_text(text, ".");
}

char *header_headline(const struct selection *selection) {
    struct buffer text = {0};
    double samples = cost_samples(&selection->whole, selection->event);
    bool any = selection->whole.observations;
    buffer_printf(&text, "%s sample%s", any ? format_count(samples).text : "No", plural(samples));
    if (!text_equal(selection->event->name, "samples"))
        buffer_printf(&text, " of %s", selection->event->name);
    append_rate(&text, selection);
    if (any)
        append_amount(&text, selection);
    buffer_append_text(&text, ".");
    if (any)
        append_trust(&text, selection);
    else if (selection->event->tallies[TALLY_LOST])
        buffer_printf(&text, " %s lost.",
                      format_count((double)selection->event->tallies[TALLY_LOST]).text);
    return buffer_text(&text);
}

static bool bpf_would_help(const struct analysis *analysis, const struct selection *selection) {
    struct cost cut = selection->by_truncation[TRUNCATION_STACK_LIMIT];
    cost_add(&cut, &selection->by_truncation[TRUNCATION_STACK_GAP]);
    const char *sampler = profile_property(analysis->profile, PROPERTY_SAMPLER);
    bool is_tracepoint = *selection->event->format;
    return text_equal(sampler, "perf") && !is_tracepoint &&
           cost_percent(&cut, &selection->whole) >= NOTABLE_PERCENT;
}

static void add_truncations(const struct analysis *analysis, const struct selection *selection,
                            string_vec *sentences) {
    struct cost truncated = selection_truncated(selection);
    if (cost_percent(&truncated, &selection->whole) < NOTABLE_PERCENT)
        return;
    struct buffer text = {0};
    for (int reason = TRUNCATION_NONE + 1; reason < TRUNCATION_COUNT; reason++) {
        const struct cost *cost = &selection->by_truncation[reason];
        if (cost_percent(cost, &truncated) >= 5)
            buffer_printf(&text, "%s%s, %s",
                          text.count ? "; " : "Cut stacks are missing from their callers' totals: ",
                          format_percent(cost_percent(cost, &selection->whole)).text,
                          truncation_text(reason));
    }
    buffer_append_text(&text, bpf_would_help(analysis, selection)
                                  ? ". As root, --sampler bpf takes them whole."
                                  : ".");
    vec_push(sentences, buffer_text(&text));
}

/* Without a full stop, for the caller to free; NULL if there is nothing to say. */
static char *describe_unseen(const struct selection *selection) {
    const struct profile_event *event = selection->event;
    double unseen = (double)selection_unseen(selection),
           percent = selection_unseen_percent(selection);
    bool user_only = event->flags & EVENT_USER_ONLY;
    if (user_only && isnan(percent))
        return xstrdup("The samples do not show how much time was spent in the kernel");
    if (!(percent >= NOTABLE_PERCENT && unseen > NOTABLE_PERIODS * (double)event->period))
        return NULL;
    const char *cause = user_only ? ", mostly in the kernel, which was not sampled"
                        : event->tallies[TALLY_LOST] ? ", lost samples included"
                        : event->tallies[TALLY_THROTTLED]
                            ? ", the time when sampling was throttled included"
                            : ", as happens with short-lived threads and late timers";
    return xasprintf("%s of the %s (%s) went unseen%s. Shares are of the rest",
                     format_percent(percent).text,
                     event->unit == UNIT_NANOSECONDS ? "CPU time" : "events",
                     format_amount(unseen, event->unit).text, cause);
}

/* What follows `start` in the first note that begins so, or NULL. */
static const char *rest_of_note(const struct profile *profile, const char *start) {
    vec_each (note, &profile->notes)
        if (text_starts_with(*note, start))
            return *note + strlen(start);
    return NULL;
}

static const char *remedy_for_unseen(const struct profile *profile,
                                     const struct profile_event *event) {
    if (event->unit != UNIT_NANOSECONDS)
        return NULL;
    const char *remedy = rest_of_note(profile, NOTE_OF_UNSEEN);
    return remedy || !(event->flags & EVENT_USER_ONLY) ? remedy
                                                       : rest_of_note(profile, NOTE_OF_USER_ONLY);
}

/* Returns whether it gave the remedy, which may be NULL. */
static bool add_unseen(const struct selection *selection, const char *remedy,
                       string_vec *sentences) {
    char *unseen = describe_unseen(selection);
    if (!unseen)
        return false;
    vec_push(sentences, remedy ? xasprintf("%s; %s.", unseen, remedy) : xasprintf("%s.", unseen));
    free(unseen);
    return remedy;
}

static void add_doubts(const struct selection *selection, string_vec *sentences) {
    double records = (double)selection->event->tallies[TALLY_LOST_RECORDS];
    if (selection->doubtful.weight)
        vec_push(
            sentences,
            xasprintf("%s of samples are in code marked [doubtful]: other code may have been "
                      "at its address at the time.",
                      format_percent(cost_percent(&selection->doubtful, &selection->whole)).text));
    if (records > 0)
        vec_push(sentences,
                 xasprintf("The kernel dropped %s record%s of mappings and processes, so "
                           "some code may be unnamed.",
                           format_count(records).text, plural(records)));
}

static void add_kept(const struct analysis *analysis, const struct selection *selection,
                     string_vec *sentences) {
    const struct analysis_settings *settings = analysis->settings;
    if (!selection->whole.observations || !settings_have_filters(settings))
        return;
    double kept = cost_samples(&selection->kept, selection->event);
    if (!selection->cells.count)
        vec_push(sentences, xstrdup("The filters kept no samples."));
    else
        vec_push(sentences,
                 xasprintf("The filters kept %s sample%s (%s); shares are of %s.",
                           format_count(kept).text, plural(kept),
                           format_percent(cost_percent(&selection->kept, &selection->whole)).text,
                           settings->relative ? "those" : "the whole event"));
}

/* Returns what add_unseen does. */
static bool add_caveats(const struct analysis *analysis, const struct selection *selection,
                        const char *remedy, string_vec *sentences) {
    add_truncations(analysis, selection, sentences);
    bool gave_remedy = add_unseen(selection, remedy, sentences);
    add_doubts(selection, sentences);
    add_kept(analysis, selection, sentences);
    return gave_remedy;
}

static void add_notes(const struct profile *profile, bool but_of_unseen, string_vec *sentences) {
    vec_each (line, &profile->damage)
        vec_push(sentences, xasprintf("Warning: %s.", *line));
    vec_each (note, &profile->notes) {
        if (but_of_unseen &&
            (text_starts_with(*note, NOTE_OF_UNSEEN) || text_starts_with(*note, NOTE_OF_USER_ONLY)))
            continue;
        vec_push(sentences, xasprintf("Note: %s%s", *note, text_ends_with(*note, ".") ? "" : "."));
    }
}

void header_caveats(const struct analysis *analysis, const struct selection *selection,
                    string_vec *sentences) {
    add_caveats(analysis, selection, NULL, sentences);
}

void header_notes(const struct profile *profile, string_vec *sentences) {
    add_notes(profile, false, sentences);
}

void header_caveats_and_notes(const struct analysis *analysis, const struct selection *selection,
                              string_vec *sentences) {
    const char *remedy = remedy_for_unseen(analysis->profile, selection->event);
    bool gave_remedy = add_caveats(analysis, selection, remedy, sentences);
    add_notes(analysis->profile, gave_remedy, sentences);
}

static bool has_clear_first(const struct histogram *table, const struct selection *selection) {
    return !table || table->rows.count < 2 ||
           share_of(&table->rows.items[0].self, &selection->kept).low >
               share_of(&table->rows.items[1].self, &selection->kept).high;
}

/* Names are stored while recording, so a user has to hear of this before the next one. */
static void advise_on_names(const struct analysis *analysis, const struct selection *selection,
                            string_vec *sentences) {
    struct map weights = {0};
    const char *worst = NULL;
    uint64_t most = 0;
    vec_each (cell, &selection->cells) {
        uint32_t leaf = analysis->shape.stacks[cell->stack].leaf;
        const struct symbol *symbol =
            analysis_symbol(analysis, analysis_label(analysis, leaf)->symbol);
        if (symbol->kind != SYMBOL_NATIVE || !(symbol->flags & FUNCTION_UNNAMED) ||
            *symbol->module == '[')
            continue;
        uint64_t weight = map_get(&weights, (uintptr_t)symbol->module) + cell->cost.weight;
        map_put(&weights, (uintptr_t)symbol->module, weight);
        if (weight > most) {
            most = weight;
            worst = symbol->module;
        }
    }
    map_free(&weights);
    double percent = percent_of((double)most, (double)selection->base.weight);
    if (worst && percent >= NOTABLE_UNNAMED_PERCENT)
        vec_push(sentences, xasprintf("%s is in functions of %s that have no symbol. To name them, "
                                      "record with its debug package or an unstripped build.",
                                      format_percent(percent).text, worst));
}

static void advise_on_length(const struct analysis *analysis, const struct selection *selection,
                             const struct histogram *table, string_vec *sentences) {
    const struct cost *kept = &selection->kept;
    if (!selection->whole.observations && selection->event->unit == UNIT_NANOSECONDS &&
        !(selection->event->flags & EVENT_WALL))
        vec_push(sentences,
                 xstrdup("Too few samples to rank: almost no CPU time was used. Record "
                         "for longer (1 s of CPU is enough), or use --wall to see waits."));
    if (effective_samples(kept) <= 0)
        return;
    /* Exact waits shrink the margins as more samples would. */
    double samples = effective_samples(kept) * pow((double)kept->weight / (double)kept->sampled, 2);
    if (samples >= FEW_SAMPLES || (samples >= TOO_FEW_SAMPLES && has_clear_first(table, selection)))
        return;
    struct buffer text = {0};
    double factor = ceil(ENOUGH_SAMPLES / samples), duration = (double)analysis_duration(analysis);
    buffer_printf(&text, "Too few samples to rank. Record %s times as long",
                  format_count(factor).text);
    if (duration > 0)
        buffer_printf(&text, " (about %s)", format_time(factor * duration).text);
    buffer_append_text(&text, ", or at a higher rate, for shares within ±3 points.");
    vec_push(sentences, buffer_text(&text));
}

void header_advice(const struct analysis *analysis, const struct selection *selection,
                   const struct histogram *table, string_vec *sentences) {
    advise_on_names(analysis, selection, sentences);
    advise_on_length(analysis, selection, table, sentences);
}
