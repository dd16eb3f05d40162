/* What stands between the slashes of an event. */
#include "base/text.h"
#include "event/generic.h"
#include "event/nearest.h"
#include "event/pmu.h"
#include "event/spelling.h"

struct term {
    char *name;
    const char *value; /* or NULL */
};

static const char *const common_terms[] = {"name",   "period",  "freq",
                                           "config", "config1", "config2"};
/* perf's ways to choose what a sample holds, which is always everything here. */
static const char *const needless_terms[] = {"call-graph", "stack-size", "max-stack", "time"};

static bool is_among(const char *name, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (text_equal(name, names[i]))
            return true;
    return false;
}

static struct term split_term(const char *text) {
    size_t length = strcspn(text, "= ");
    const char *equals = strchr(text, '=');
    return (struct term){xstrndup(text, equals ? length : strlen(text)),
                         equals ? equals + 1 + strspn(equals + 1, " ") : NULL};
}

static bool number_of(struct term term, uint64_t *number, struct error *error) {
    *number = 1;
    return !term.value || text_to_u64(term.value, number) ||
           error_usage(error, "%s: '%s' is not a number", term.name, term.value);
}

static bool set_name(struct term term, struct event *event, struct error *error) {
    const char *name = term.value ? term.value + (*term.value == '\'') : "";
    size_t length = strcspn(name, "'");
    if (!length)
        return error_usage(error, "name= needs a value");
    free(event->name);
    event->name = xstrndup(name, length);
    event->name_given = true;
    return true;
}

static bool apply_common(struct term term, struct event *event, struct error *error) {
    uint64_t number;
    if (text_equal(term.name, "name"))
        return set_name(term, event, error);
    if (!number_of(term, &number, error))
        return false;
    __u64 *config = pmu_config_word(&event->attr, term.name, strlen(term.name));
    if (config && event->probe)
        return error_usage(error, "a probe takes no %s", term.name);
    if (config) {
        *config = number;
        return true;
    }
    event->attr.freq = text_equal(term.name, "freq");
    event->attr.sample_period = number;
    return (term.value && number > 0 && number <= INT64_MAX) ||
           error_usage(error, "%s= needs a number above zero", term.name);
}

static bool fail_unknown(struct term term, const struct event *event, struct error *error) {
    string_vec names = {0};
    if (event->pmu) {
        pmu_list_fields(event->pmu, &names);
        pmu_list_events(event->pmu, &names);
    }
    for (size_t i = 0; i < COUNT_OF(common_terms); i++)
        vec_push(&names, xstrdup(common_terms[i]));
    char *advice = nearest_advice(term.name, &names, "");
    error_fill(error, 0, true, "%s has no term '%s'%s", event->pmu ? event->pmu : "the event",
               term.name, advice);
    free(advice);
    string_vec_free(&names);
    return false;
}

static bool apply_field(struct term term, struct event *event, struct error *error) {
    uint64_t number;
    if (is_among(term.name, common_terms, COUNT_OF(common_terms)))
        return apply_common(term, event, error);
    if (!event->pmu || event->probe || !pmu_has_field(event->pmu, term.name))
        return fail_unknown(term, event, error);
    return number_of(term, &number, error) &&
           pmu_set_field(event->pmu, term.name, number, &event->attr, error);
}

static bool gives_value(const string_vec *terms, const char *name) {
    vec_each (term, terms)
        if (text_starts_with(*term, name) && (*term)[strlen(name)] == '=')
            return true;
    return false;
}

/* A definition in sysfs leaves a "?" for each value that the user must give. */
static bool apply_definition(const char *definition, const string_vec *given, struct event *event,
                             struct error *error) {
    string_vec parts = {0};
    text_split(definition, ',', &parts);
    bool applied = true;
    for (size_t i = 0; applied && i < parts.count; i++) {
        struct term term = split_term(parts.items[i]);
        if (term.value && text_equal(term.value, "?"))
            applied = gives_value(given, term.name) ||
                      error_usage(error, "it needs a value for %s", term.name);
        else if (!text_equal(term.name, "period")) /* only a suggestion, which -F would lose to */
            applied = apply_field(term, event, error);
        free(term.name);
    }
    string_vec_free(&parts);
    return applied;
}

/* A word alone may be an event: one that the PMU names, a raw code, or a generic one. */
static enum lookup apply_event_name(const char *name, const string_vec *given, struct event *event,
                                    struct error *error) {
    char *definition = pmu_read_event(event->pmu, name, event);
    if (definition) {
        bool applied = apply_definition(definition, given, event, error);
        free(definition);
        return lookup_outcome(applied);
    }
    uint64_t code;
    struct perf_event_attr generic = {0};
    if (raw_code_parse(name, &code))
        event->attr.config = code;
    else if (generic_find(name, &generic) && generic.type != PERF_TYPE_SOFTWARE &&
             pmu_is_core(event->pmu))
        pmu_set_generic(event, generic.type, generic.config);
    else
        return LOOKUP_ABSENT;
    return LOOKUP_FOUND;
}

static bool apply_term(struct term term, const string_vec *given, struct event *event,
                       struct error *error) {
    if (is_among(term.name, needless_terms, COUNT_OF(needless_terms)))
        return true;
    bool may_name_event = event->pmu && !term.value && !pmu_has_field(event->pmu, term.name);
    enum lookup outcome =
        may_name_event ? apply_event_name(term.name, given, event, error) : LOOKUP_ABSENT;
    return outcome == LOOKUP_ABSENT ? apply_field(term, event, error) : outcome == LOOKUP_FOUND;
}

bool terms_apply(const string_vec *terms, struct event *event, struct error *error) {
    /* Words alone go first, so that a value overrides a named event's wherever it stands. */
    for (int with_value = 0; with_value <= 1; with_value++) {
        vec_each (text, terms) {
            struct term term = split_term(*text);
            bool applied =
                (term.value != NULL) != with_value || apply_term(term, terms, event, error);
            free(term.name);
            if (!applied)
                return false;
        }
    }
    return true;
}
