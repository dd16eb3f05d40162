#include "push/profiles.h"

#include "base/text.h"
#include "base/units.h"
#include "push/request.h"
#include "view/export.h"

#include <ctype.h>

/* By default Pyroscope refuses a profile of over 16,000 samples or 4 MB. But one of over 2 MB never
 * gets past its rate limit, and that room is shared with other senders. */
enum { SAMPLE_LIMIT = 16000, SIZE_LIMIT = 1 * MIB };
/* Every series counts against the tenant's 5,000, and a build can run any number of programs. */
enum { SERIES_LIMIT = 64 };

struct origin {
    char service[256], container[256];
};

struct group {
    const struct origin *origin;
    cell_vec cells;
    uint64_t weight;
};

typedef VEC(struct group) group_vec;

struct making {
    const struct profile_maker *maker;
    const struct analysis *analysis;
    struct intern_table origins;
    u32_vec origin_of_thread, name_of_thread;
    struct intern_table profile_names;
    uint64_t count;
    /* Of the event in hand. */
    const struct selection *selection;
    char *profile_name;
    struct pprof_style style;
};

static uint64_t process_key(uint64_t pid, uint64_t start) {
    return hash_bytes((const uint64_t[]){pid, start}, 2 * sizeof pid);
}

static void list_cgroups(const struct profile *profile, struct map *paths) {
    vec_each (segment, &profile->segments) {
        vec_each (property, &segment->properties) {
            if (!text_equal(property->key, PROPERTY_CGROUP))
                continue;
            char *rest;
            uint64_t pid = strtoull(property->value, &rest, 10), start = strtoull(rest, &rest, 10);
            map_put_pointer(paths, process_key(pid, start), rest + (*rest == ' '));
        }
    }
}

static uint32_t find_origin(struct making *making, const struct profile_thread *thread,
                            const char *cgroup) {
    const struct label_set *labels = making->maker->labels;
    struct cgroup_names names = cgroup_names(cgroup ? cgroup : "");
    struct origin origin = {0};
    const char *service = cgroup && text_equal(cgroup, CGROUP_OF_KERNEL) ? "kernel"
                          : *names.service                               ? names.service
                          : *thread->process_name                        ? thread->process_name
                                                                         : "unknown";
    if (!label_set_find(labels, LABEL_SERVICE))
        snprintf(origin.service, sizeof origin.service, "%s", service);
    if (!label_set_find(labels, LABEL_CONTAINER))
        snprintf(origin.container, sizeof origin.container, "%s", names.container);
    return intern_bytes(&making->origins, &origin, sizeof origin);
}

static void find_origins(struct making *making) {
    const struct profile *profile = making->analysis->profile;
    struct map cgroups = {0};
    struct intern_table names = {0};
    list_cgroups(profile, &cgroups);
    vec_reserve(&making->origin_of_thread, profile->threads.count);
    vec_reserve(&making->name_of_thread, profile->threads.count);
    vec_each (thread, &profile->threads) {
        uint32_t origin =
            find_origin(making, thread,
                        map_get_pointer(&cgroups, process_key(thread->pid, thread->process_start)));
        vec_push(&making->origin_of_thread, origin);
        vec_push(&making->name_of_thread,
                 making->maker->names_processes ? intern_text(&names, thread->process_name) : 0);
    }
    intern_table_free(&names);
    map_free(&cgroups);
}

static int by_weight(const void *a, const void *b) {
    return ORDER_OF(((const struct group *)b)->weight, ((const struct group *)a)->weight);
}

static void merge_lightest(group_vec *groups) {
    static const struct origin others = {"other"};
    vec_sort(groups, by_weight);
    while (groups->count && !vec_last(groups).cells.count)
        groups->count--;
    for (; groups->count > SERIES_LIMIT; groups->count--) {
        struct group *rest = &groups->items[SERIES_LIMIT - 1];
        rest->origin = &others;
        vec_each (cell, &vec_last(groups).cells)
            vec_push(&rest->cells, *cell);
        vec_free(&vec_last(groups).cells);
    }
}

/* Threads are not told apart: as labels, their ids would each make a series. */
static group_vec group_cells(const struct making *making) {
    group_vec groups = {0};
    vec_resize(&groups, making->origins.keys.count);
    for (uint32_t i = 0; i < groups.count; i++)
        groups.items[i].origin = intern_key(&making->origins, i + 1).bytes;
    struct intern_table keys = {0};
    uint32_t *places = xcalloc(making->selection->cells.count + 1, sizeof *places);
    vec_each (cell, &making->selection->cells) {
        const uint32_t key[] = {making->origin_of_thread.items[cell->thread],
                                making->name_of_thread.items[cell->thread], cell->stack,
                                cell->state};
        struct group *group = &groups.items[key[0] - 1];
        uint32_t *place = &places[intern_bytes(&keys, key, sizeof key)]; /* counts from 1 */
        if (*place && *place <= group->cells.count) {
            cost_add(&group->cells.items[*place - 1].cost, &cell->cost);
        } else {
            vec_push(&group->cells, *cell);
            *place = (uint32_t)group->cells.count;
        }
        group->weight += MAX_OF(cell->cost.weight, UINT64_C(1));
    }
    free(places);
    intern_table_free(&keys);
    merge_lightest(&groups);
    return groups;
}

static void hand_over(struct making *making, const struct label_set *labels,
                      const struct selection *part, const struct buffer *pprof) {
    struct cost sum = {0};
    vec_each (cell, &part->cells)
        cost_add(&sum, &cell->cost);
    const uint64_t id[] = {hash_bytes(pprof->items, pprof->count),
                           making->analysis->profile->start + making->count++};
    struct buffer request = {0};
    request_append(&request, labels, id, pprof);
    making->maker->take(making->maker->context, &request,
                        (uint64_t)round(cost_samples(&sum, part->event)));
    vec_free(&request);
}

/* Takes as many cells at a time as fit. */
static void make_series(struct making *making, const struct label_set *labels,
                        const cell_vec *cells) {
    struct selection part = {.event = making->selection->event};
    size_t most = SAMPLE_LIMIT;
    for (size_t done = 0; done < cells->count;) {
        part.cells = (cell_vec){cells->items + done, MIN_OF(most, cells->count - done)};
        making->style.size_limit = part.cells.count > 1 ? SIZE_LIMIT : 0;
        struct buffer pprof = {0};
        if (append_pprof(&pprof, making->analysis, &part, &making->style, NULL)) {
            hand_over(making, labels, &part, &pprof);
            done += part.cells.count;
        } else {
            most = (part.cells.count + 1) / 2;
            done += part.cells.count == 1;
        }
        vec_free(&pprof);
    }
}

static void make_group(struct making *making, const struct group *group) {
    struct label_set labels = {0};
    label_set_offer(&labels, LABEL_PROFILE, making->profile_name);
    vec_each (label, &making->maker->labels->list)
        vec_push(&labels.list, *label);
    label_set_offer(&labels, LABEL_SERVICE, group->origin->service);
    label_set_offer(&labels, LABEL_CONTAINER, group->origin->container);
    make_series(making, &labels, &group->cells);
    label_set_free(&labels);
}

/* A profile's type is its name and its sample's type, joined by colons; a dash is refused. Two
 * clocks must not both be process_cpu, or they would add up. */
static void name_event(struct making *making, const struct profile_event *event) {
    const char *usual = event->flags & EVENT_WALL ? "wall" : "process_cpu";
    uint32_t known = intern_count(&making->profile_names);
    making->style.type_name = NULL;
    if (event->unit == UNIT_NANOSECONDS && intern_text(&making->profile_names, usual) > known) {
        making->profile_name = xstrdup(usual);
        return;
    }
    making->profile_name = xasprintf("perf_%s", event->name);
    for (char *next = making->profile_name; *next; next++)
        *next = isalnum((unsigned char)*next) ? *next : '_';
    making->style.type_name = making->profile_name + strlen("perf_");
}

static void make_event(struct making *making, const struct selection *selection) {
    making->selection = selection;
    name_event(making, selection->event);
    group_vec groups = group_cells(making);
    vec_each (group, &groups) {
        make_group(making, group);
        vec_free(&group->cells);
    }
    vec_free(&groups);
    free(making->profile_name);
}

static void make_all(const struct profile_maker *maker, const struct analysis *analysis) {
    struct making making = {maker, analysis, .style.is_cheap = true};
    selection_vec selections = {0};
    selections_gather(analysis, DETAIL_THREAD, &selections);
    find_origins(&making);
    vec_each (selection, &selections)
        make_event(&making, selection);
    selections_free(&selections);
    intern_table_free(&making.origins);
    intern_table_free(&making.profile_names);
    vec_free(&making.origin_of_thread);
    vec_free(&making.name_of_thread);
}

bool profiles_make(struct profile_maker *maker, FILE *piece, struct error *error) {
    struct profile *profile = profile_new();
    struct analysis_settings settings = {
        .by = {{ROOT_PROCESS}, maker->names_processes, .without_ids = true}};
    struct analysis *analysis = NULL;
    if (profile_add(profile, piece, "a piece", error)) {
        /* An idle CPU uses no CPU time, but a thread that only waits does take real time. */
        settings.no_idle = profile->events.count && !(profile->events.items[0].flags & EVENT_WALL);
        analysis = analysis_new(profile, &settings, error);
    }
    vec_each (event, &profile->events)
        maker->lost += event->tallies[TALLY_LOST];
    bool made = analysis;
    if (made)
        make_all(maker, analysis);
    analysis_free(analysis);
    profile_free(profile);
    return made;
}
