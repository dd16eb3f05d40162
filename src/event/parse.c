/* Lists and groups of events. */
#include "base/text.h"
#include "event/catalog.h"
#include "event/spelling.h"

#include <ctype.h>

/* In this order, the common events are found without reading a file or loading a library. */
static event_lookup *const lookups[] = {
    lookup_generic, lookup_tool,      lookup_breakpoint, lookup_kprobe,     lookup_uprobe,
    lookup_pmu,     lookup_pmu_event, lookup_model,      lookup_tracepoint,
};

static void show_terms(const struct spelling *spelling, struct event *event) {
    if (!spelling->terms.count || event->name_has_terms || event->name_given)
        return;
    struct buffer name = {0};
    buffer_append_text(&name, event->name);
    vec_each (term, &spelling->terms)
        buffer_printf(&name, "%c%s", term == spelling->terms.items ? '/' : ',', *term);
    buffer_append_text(&name, "/");
    free(event->name);
    event->name = buffer_text(&name);
}

static bool finish_event(const struct spelling *spelling, struct event *event,
                         struct error *error) {
    if (!terms_apply(&spelling->terms, event, error))
        return false;
    show_terms(spelling, event);
    modifiers_apply(spelling->modifiers, event);
    modifiers_show(spelling->modifiers, event);
    return true;
}

static bool add_spelled(event_list *events, const struct spelling *spelling, struct error *error) {
    size_t first = events->count;
    enum lookup outcome = LOOKUP_ABSENT;
    for (size_t i = 0; i < COUNT_OF(lookups) && outcome == LOOKUP_ABSENT; i++)
        outcome = lookups[i](spelling, events, error);
    if (outcome == LOOKUP_ABSENT)
        return catalog_fail_unknown(spelling->base, spelling->has_terms, error);
    for (size_t i = first; i < events->count && outcome == LOOKUP_FOUND; i++)
        outcome = lookup_outcome(finish_event(spelling, &events->items[i], error));
    return outcome == LOOKUP_FOUND || error_prefix(error, "%s", spelling->text);
}

static void skip_spaces(const char **text) {
    while (isspace((unsigned char)**text))
        ++*text;
}

static bool take_character(const char **text, char wanted) {
    skip_spaces(text);
    bool found = **text == wanted;
    *text += found;
    return found;
}

static bool take_event(event_list *events, const char **text, struct error *error) {
    struct spelling spelling;
    skip_spaces(text);
    bool added = spelling_take(text, &spelling, error) && add_spelled(events, &spelling, error);
    spelling_free(&spelling);
    return added;
}

static bool can_share_group(const struct event *a, const struct event *b) {
    if (!a->on_core_type && !b->on_core_type && !a->whole_cpus && !b->whole_cpus)
        return a->tool == b->tool && !a->probe == !b->probe;
    return a->pmu && b->pmu && text_equal(a->pmu, b->pmu);
}

void event_list_group(event_list *events, size_t first) {
    for (size_t i = first; i < events->count; i++) {
        struct event *event = &events->items[i];
        event->leader = first;
        while (!can_share_group(&events->items[event->leader], event))
            event->leader++;
        if (event->leader != i)
            event->attr.pinned = event->attr.exclusive = 0; /* only a leader may have them */
    }
}

static bool take_group_modifiers(event_list *events, size_t first, const char **text,
                                 struct error *error) {
    size_t length = strcspn(*text, ", ");
    char *modifiers = xstrndup(*text, length);
    bool valid = modifiers_are_valid(modifiers, length) || modifiers_fail_invalid(modifiers, error);
    for (size_t i = first; valid && i < events->count; i++) {
        modifiers_apply(modifiers, &events->items[i]);
        if (strpbrk(modifiers, "ukhGHI")) /* the others do not change what is counted */
            modifiers_show(modifiers, &events->items[i]);
    }
    free(modifiers);
    *text += length;
    return valid;
}

static bool take_group(event_list *events, const char **text, struct error *error) {
    size_t first = events->count;
    do {
        if (!take_event(events, text, error))
            return false;
    } while (take_character(text, ','));
    if (!take_character(text, '}'))
        return error_usage(error, "a group lacks its closing '}'");
    if (take_character(text, ':') && !take_group_modifiers(events, first, text, error))
        return false;
    event_list_group(events, first);
    return true;
}

static bool take_list(event_list *events, const char *text, struct error *error) {
    do {
        if (!(take_character(&text, '{') ? take_group : take_event)(events, &text, error))
            return false;
    } while (take_character(&text, ','));
    return !*text || error_usage(error, "expected a comma before '%s'", text);
}

bool event_list_parse(event_list *events, const char *text, struct error *error) {
    size_t before = events->count;
    if (take_list(events, text, error))
        return true;
    event_list_truncate(events, before);
    return false;
}
