#include "view/browser/scene.h"

#include "base/buffer.h"
#include "base/units.h"
#include "view/header.h"
#include "view/number.h"

static void append_load(struct buffer *text, const struct scene *scene,
                        const struct selection *selection) {
    const struct profile_event *event = selection->event;
    double amount = (double)selection->whole.weight * scene->per_second;
    double running = (double)selection->by_state[STATE_RUNNING].weight * scene->per_second;
    if (event->flags & EVENT_WALL)
        buffer_printf(text, "%.2f of %.1f threads running", running / SECOND, amount / SECOND);
    else if (event->unit == UNIT_NANOSECONDS)
        buffer_printf(text, "%.2f CPUs", amount / SECOND);
    else
        buffer_printf(text, "%s/s", format_amount(amount, event->unit).text);
}

static void append_loss(struct buffer *text, const struct selection *selection) {
    const uint64_t *tallies = selection->event->tallies;
    double lost = (double)tallies[TALLY_LOST], kept = (double)selection->whole.observations;
    if (lost > 0)
        buffer_printf(text, "%s lost", format_percent(percent_of(lost, lost + kept)).text);
    else
        buffer_append_text(text, "none lost");
    buffer_append_text(text, tallies[TALLY_THROTTLED] ? ", throttled." : ".");
}

char *scene_headline(const struct scene *scene, const struct selection *selection) {
    if (!scene->seconds)
        return header_headline(selection);
    const struct profile_event *event = selection->event;
    double rate = (double)selection->whole.observations / scene->seconds;
    double whole = cost_percent(&selection->by_truncation[TRUNCATION_NONE], &selection->whole);
    struct buffer text = {0};
    buffer_printf(&text, "%s samples/s of %s",
                  (rate < 10 ? format_decimal(rate, 2) : format_count(rate)).text, event->name);
    if (event->frequency)
        buffer_printf(&text, " at %s Hz", format_count((double)event->frequency).text);
    buffer_append_text(&text, ", ");
    if (selection->whole.observations) {
        append_load(&text, scene, selection);
        buffer_printf(&text, ". %s of stacks whole, ",
                      whole < 100 ? format_percent(whole).text : "100%");
    }
    append_loss(&text, selection);
    return buffer_text(&text);
}

void scene_caveats(const struct scene *scene, const struct selection *selection,
                   string_vec *sentences) {
    header_caveats_and_notes(scene->analysis, selection, sentences);
    if (!scene->seconds)
        header_advice(scene->analysis, selection, NULL, sentences);
}
