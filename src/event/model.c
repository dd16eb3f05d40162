/* The names in a CPU model's manual, through libpfm4. */
#include "event/catalog.h"
#include "event/pmu.h"
#include "event/spelling.h"
#include "os/library.h"

#include <perfmon/pfmlib.h>

/* As in perfmon/pfmlib_perf_event.h, which brings a copy of the kernel's header that clashes. */
struct encoding_request {
    struct perf_event_attr *attr;
    char **full_name;
    size_t size;
    int index, cpu, flags, padding;
};

struct pfm {
    __typeof__(pfm_initialize) *pfm_initialize;
    __typeof__(pfm_strerror) *pfm_strerror;
    __typeof__(pfm_find_event) *pfm_find_event;
    __typeof__(pfm_get_pmu_info) *pfm_get_pmu_info;
    __typeof__(pfm_get_event_next) *pfm_get_event_next;
    __typeof__(pfm_get_event_info) *pfm_get_event_info;
    __typeof__(pfm_get_event_attr_info) *pfm_get_event_attr_info;
    __typeof__(pfm_get_os_event_encoding) *pfm_get_os_event_encoding;
};

static bool load(struct pfm *pfm, struct error *error) {
    static const struct library_function functions[] = {
        LIBRARY_FUNCTION(struct pfm, pfm_initialize),
        LIBRARY_FUNCTION(struct pfm, pfm_strerror),
        LIBRARY_FUNCTION(struct pfm, pfm_find_event),
        LIBRARY_FUNCTION(struct pfm, pfm_get_pmu_info),
        LIBRARY_FUNCTION(struct pfm, pfm_get_event_next),
        LIBRARY_FUNCTION(struct pfm, pfm_get_event_info),
        LIBRARY_FUNCTION(struct pfm, pfm_get_event_attr_info),
        LIBRARY_FUNCTION(struct pfm, pfm_get_os_event_encoding),
    };
    return library_load("libpfm.so.4", "libpfm4", functions, COUNT_OF(functions), pfm, error) &&
           (pfm->pfm_initialize() == PFM_SUCCESS ||
            error_set(error, "libpfm4 does not know this CPU"));
}

/* libpfm4 also repeats the kernel's generic events, which perch names by itself. */
static bool read_model(const struct pfm *pfm, pfm_pmu_t id, pfm_pmu_info_t *model) {
    *model = (pfm_pmu_info_t){.size = sizeof *model};
    return pfm->pfm_get_pmu_info(id, model) == PFM_SUCCESS && model->is_present &&
           model->type != PFM_PMU_TYPE_OS_GENERIC;
}

static bool read_event(const struct pfm *pfm, int index, pfm_event_info_t *info) {
    *info = (pfm_event_info_t){.size = sizeof *info};
    return index >= 0 && pfm->pfm_get_event_info(index, PFM_OS_PERF_EVENT, info) == PFM_SUCCESS;
}

static bool is_model_event(const struct pfm *pfm, const char *name) {
    pfm_event_info_t info;
    pfm_pmu_info_t model;
    return read_event(pfm, pfm->pfm_find_event(name), &info) && read_model(pfm, info.pmu, &model);
}

static void adopt_by_type(struct event *event) {
    string_vec pmus = {0};
    pmu_list_all(&pmus);
    uint32_t type;
    vec_each (pmu, &pmus)
        if (!event->pmu && pmu_type(*pmu, &type) && type == event->attr.type)
            pmu_adopt(*pmu, event);
    string_vec_free(&pmus);
}

enum lookup lookup_model(const struct spelling *spelling, event_list *events, struct error *error) {
    struct pfm pfm;
    if (!load(&pfm, NULL) || !is_model_event(&pfm, spelling->base))
        return LOOKUP_ABSENT;
    struct perf_event_attr encoded = {.size = sizeof encoded};
    struct encoding_request request = {.attr = &encoded, .size = sizeof request};
    int outcome = pfm.pfm_get_os_event_encoding(spelling->base, PFM_PLM0 | PFM_PLM3,
                                                PFM_OS_PERF_EVENT, &request);
    if (outcome != PFM_SUCCESS)
        return lookup_outcome(error_usage(error, "%s; 'perch list model' shows the full names",
                                          pfm.pfm_strerror(outcome)));
    struct event *event =
        event_list_add(events, xstrdup(spelling->base), encoded.type, encoded.config);
    event->attr.config1 = encoded.config1;
    event->attr.config2 = encoded.config2;
    event->attr.exclude_user = encoded.exclude_user;
    event->attr.exclude_kernel = encoded.exclude_kernel;
    event->modes_given = encoded.exclude_user || encoded.exclude_kernel;
    adopt_by_type(event);
    return LOOKUP_FOUND;
}

/* One entry for each unit mask, or one for the event if it has none. */
static void add_event(struct catalog *catalog, const struct pfm *pfm, const pfm_pmu_info_t *model,
                      const pfm_event_info_t *event) {
    const char *name = model->type == PFM_PMU_TYPE_CORE
                           ? event->name
                           : arena_printf(&catalog->texts, "%s::%s", model->name, event->name);
    size_t before = catalog->entries.count;
    for (int i = 0; i < event->nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof mask};
        if (pfm->pfm_get_event_attr_info(event->idx, i, PFM_OS_PERF_EVENT, &mask) == PFM_SUCCESS &&
            mask.type == PFM_ATTR_UMASK)
            catalog_add(catalog, arena_printf(&catalog->texts, "%s.%s", name, mask.name), NULL,
                        mask.desc ? mask.desc : "");
    }
    if (catalog->entries.count == before)
        catalog_add(catalog, name, NULL, event->desc ? event->desc : "");
}

bool catalog_load_models(struct catalog *catalog, struct error *error) {
    struct pfm pfm;
    if (!load(&pfm, error))
        return false;
    /* The library may be newer than its header was, and know more models. */
    for (int id = PFM_PMU_NONE; id < 4 * PFM_PMU_MAX; id++) {
        pfm_pmu_info_t model;
        pfm_event_info_t event;
        if (!read_model(&pfm, (pfm_pmu_t)id, &model))
            continue;
        for (int i = model.first_event; read_event(&pfm, i, &event); i = pfm.pfm_get_event_next(i))
            add_event(catalog, &pfm, &model, &event);
    }
    return true;
}
