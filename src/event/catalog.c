#include "event/catalog.h"

#include "base/text.h"
#include "event/generic.h"
#include "event/nearest.h"
#include "event/pmu.h"

void catalog_add(struct catalog *catalog, const char *name, const char *alias,
                 const char *description) {
    struct arena *texts = &catalog->texts;
    vec_push(&catalog->entries, (struct catalog_entry){arena_strdup(texts, name),
                                                       alias ? arena_strdup(texts, alias) : NULL,
                                                       arena_strdup(texts, description)});
}

void catalog_free(struct catalog *catalog) {
    arena_free(&catalog->texts);
    vec_free(&catalog->entries);
}

static void load_generic(struct catalog *catalog, uint32_t type) {
    generic_list events = {0};
    generic_list_all(&events);
    vec_each (event, &events)
        if (event->type == type)
            catalog_add(catalog, event->name, event->alias, event->description);
    vec_free(&events);
}

static void add_pmu_event(struct catalog *catalog, const char *pmu, const char *name) {
    struct event measure = {0};
    char *definition = pmu_read_event(pmu, name, &measure);
    if (definition)
        catalog_add(catalog, arena_printf(&catalog->texts, "%s/%s/", pmu, name), NULL,
                    measure.unit
                        ? arena_printf(&catalog->texts, "%s, in %s", definition, measure.unit)
                        : definition);
    free(definition);
    free(measure.unit);
}

static void load_pmu_events(struct catalog *catalog) {
    string_vec pmus = {0};
    pmu_list_all(&pmus);
    vec_each (pmu, &pmus) {
        string_vec names = {0};
        pmu_list_events(*pmu, &names);
        vec_each (name, &names)
            add_pmu_event(catalog, *pmu, *name);
        string_vec_free(&names);
    }
    string_vec_free(&pmus);
}

bool catalog_load(struct catalog *catalog, enum event_kind kind, struct error *error) {
    static const uint32_t generic_types[] = {[KIND_HARDWARE] = PERF_TYPE_HARDWARE,
                                             [KIND_CACHE] = PERF_TYPE_HW_CACHE,
                                             [KIND_SOFTWARE] = PERF_TYPE_SOFTWARE};
    if (kind == KIND_MODEL)
        return catalog_load_models(catalog, error);
    if (kind == KIND_TRACEPOINT)
        return catalog_load_tracepoints(catalog, error);
    if (kind < COUNT_OF(generic_types))
        load_generic(catalog, generic_types[kind]);
    else if (kind == KIND_PMU)
        load_pmu_events(catalog);
    else
        for (enum event_tool tool = TOOL_DURATION; tool < TOOL_COUNT; tool++)
            catalog_add(catalog, tool_events[tool].name, NULL, tool_events[tool].description);
    return true;
}

static void add_names(const struct catalog_entry *entry, string_vec *names) {
    const char *slash = strchr(entry->name, '/'); /* a PMU's event needs only its own name */
    vec_push(names, slash ? xstrndup(slash + 1, strcspn(slash + 1, "/")) : xstrdup(entry->name));
    if (entry->alias)
        vec_push(names, xstrdup(entry->alias));
}

bool catalog_fail_unknown(const char *name, bool has_terms, struct error *error) {
    struct catalog catalog = {0};
    for (enum event_kind kind = 0; kind < KIND_COUNT; kind++)
        catalog_load(&catalog, kind, NULL);
    string_vec names = {0};
    vec_each (entry, &catalog.entries)
        add_names(entry, &names);
    if (has_terms)
        pmu_list_all(&names);
    char *advice = nearest_advice(name, &names, "; 'perch list' shows those of this machine");
    error_fill(error, 0, true, "unknown %s '%s'%s", has_terms ? "PMU or event" : "event", name,
               advice);
    free(advice);
    string_vec_free(&names);
    catalog_free(&catalog);
    return false;
}
