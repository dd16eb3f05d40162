#include "event/counters.h"

#include "base/map.h"
#include "event/permissions.h"
#include "os/proc.h"

#include <errno.h>
#include <sys/syscall.h>

enum { ATTACH_ATTEMPTS = 5 };

/* Whether it would open, or be found missing, with the kernel left out. */
static int try_in_user_mode(const struct event *event) {
    struct event trial = *event;
    trial.attr.exclude_kernel = trial.attr.exclude_hv = 1;
    return event_try(&trial);
}

/* For an event that the kernel denied: settles for less if that helps. Gives what is wrong now. */
static int retry_in_user_mode(struct counters *counters, struct site *site, size_t index) {
    struct event *event = &counters->events->items[index];
    int errnum = event_try(event) == EACCES ? try_in_user_mode(event) : EACCES;
    if (event->modes_given || (errnum && errnum != ENOENT))
        return EACCES;
    if (errnum)
        return errnum;
    if (event_occurs_in_kernel_only(event)) {
        if (event->attr.type != PERF_TYPE_SOFTWARE)
            return EACCES;
        counters->support[index] = SUPPORT_FORBIDDEN;
        return 0;
    }
    if (!event_narrow_to_user(event))
        return EACCES;
    return site_open_counter(site, counters->events, index, counters->mode) ? 0 : errno;
}

/* What the user spelled out, or what fails only in its group or on a task, deserves its reason. */
static bool is_plainly_missing(const struct event *event, struct event_place place, int errnum) {
    if (event->probe || event->attr.type == PERF_TYPE_BREAKPOINT || !event_is_unsupported(errnum))
        return false;
    return place.group_fd < 0 || event_try(event) != 0;
}

static bool open_counter(struct counters *counters, struct site *site, size_t index,
                         struct error *error) {
    const struct event *event = &counters->events->items[index];
    enum support *support = &counters->support[index];
    if (*support > SUPPORT_COUNTED || event->tool || !event_is_on_cpu(event, site->place.cpu))
        return true;
    int errnum = site_open_counter(site, counters->events, index, counters->mode) ? 0 : errno;
    if (errnum == EACCES && *support == SUPPORT_UNTRIED)
        errnum = retry_in_user_mode(counters, site, index);
    counters->narrowed |= event->attr.exclude_kernel && !event->modes_given && !event->counts_time;
    if (!errnum && *support == SUPPORT_UNTRIED)
        *support = SUPPORT_COUNTED;
    if (!errnum || errnum == ESRCH)
        return true;
    struct event_place place = site->place;
    place.group_fd = site_group_fd(site, counters->events, index);
    bool needs_cpus = event->whole_cpus && place.pid != -1;
    if (*support == SUPPORT_UNTRIED && !needs_cpus && is_plainly_missing(event, place, errnum)) {
        *support = SUPPORT_MISSING;
        return true;
    }
    struct perf_event_attr attr = event->attr;
    attr.sample_period = attr.freq = 0;
    return event_explain_refusal(event, &attr, place, errnum, error);
}

static struct site *add_site(struct counters *counters, struct event_place place, int owner) {
    vec_push(&counters->sites, (struct site){.place = place, .owner = owner});
    site_begin(&vec_last(&counters->sites), counters->events->count);
    return &vec_last(&counters->sites);
}

static bool open_site(struct counters *counters, struct site *site, struct error *error) {
    for (size_t i = 0; i < counters->events->count; i++)
        if (!open_counter(counters, site, i, error))
            return false;
    return site_open_presences(site, counters->events, counters->mode) || errno == ESRCH ||
           error_system(error, errno, "cannot tell on which CPUs thread %d runs", site->owner);
}

static bool open_on_cpus(struct counters *counters, struct error *error) {
    const struct target *target = counters->target;
    vec_each (cpu, &target->cpus) {
        struct event_place place = {target->cgroup ? target->cgroup_fd : -1, *cpu, -1,
                                    target->cgroup ? PERF_FLAG_PID_CGROUP : 0};
        if (!open_site(counters, add_site(counters, place, 0), error))
            return false;
    }
    return true;
}

/* A thread has one site, or one for each CPU if only some were chosen. */
static size_t sites_for_thread(const struct target *target) {
    return target->cpus_chosen ? target->cpus.count : 1;
}

static struct event_place place_for_thread(const struct target *target, int tid, size_t index) {
    return (struct event_place){tid, target->cpus_chosen ? target->cpus.items[index] : -1, -1};
}

static bool open_on_threads(struct counters *counters, const task_list *tasks,
                            struct error *error) {
    vec_each (task, tasks) {
        for (size_t i = 0; i < sites_for_thread(counters->target); i++) {
            struct site *site =
                add_site(counters, place_for_thread(counters->target, task->tid, i), task->tid);
            site->name = proc_thread_name(task->pid, task->tid);
            if (!open_site(counters, site, error))
                return false;
        }
    }
    return true;
}

static bool has_newcomers(const struct target *target, const task_list *known) {
    struct map tids = {0};
    vec_each (task, known)
        map_put(&tids, (uint64_t)task->tid, 1);
    task_list now = {0};
    target_list_tasks(target, &now);
    bool found = false;
    vec_each (task, &now)
        found |= !map_get(&tids, (uint64_t)task->tid);
    vec_free(&now);
    map_free(&tids);
    return found;
}

static void close_sites(site_list *sites) {
    vec_each (site, sites)
        site_close(site);
    vec_free(sites);
}

/* The kernel takes tens of milliseconds to close a tracepoint's last counter, so one is spared. */
static void undo_attach(struct counters *counters, site_list *spared) {
    if (counters->sites.count && !spared->count) {
        vec_push(spared, counters->sites.items[0]);
        vec_remove(&counters->sites, 0, 1);
    }
    close_sites(&counters->sites);
}

/* A thread that began during the attach may or may not have inherited counters, and nothing tells
 * which. So that each is counted once, the attach starts over until no thread has begun. */
static bool attach(struct counters *counters, task_list *tasks, struct error *error) {
    site_list spared = {0};
    bool opened = true;
    counters->unsettled = true;
    for (int attempt = 0; opened && counters->unsettled && attempt < ATTACH_ATTEMPTS; attempt++) {
        undo_attach(counters, &spared);
        tasks->count = 0;
        target_list_tasks(counters->target, tasks);
        opened = open_on_threads(counters, tasks, error);
        counters->unsettled = counters->mode.inherit && has_newcomers(counters->target, tasks);
    }
    close_sites(&spared);
    return opened;
}

static bool has_probes(const event_list *events) {
    vec_each (event, events)
        if (event->probe)
            return true;
    return false;
}

static bool open_on_tasks(struct counters *counters, struct error *error) {
    const struct target *target = counters->target;
    task_list tasks = {0};
    counters->mode.inherit = target->inherit;
    if (target->kind == TARGET_COMMAND)
        vec_push(&tasks, (struct task_id){target->pids.items[0], target->pids.items[0]});
    bool opened =
        tasks.count ? open_on_threads(counters, &tasks, error) : attach(counters, &tasks, error);
    if (opened && target->inherit && has_probes(counters->events)) {
        counters->closer = closer_new();
        opened = (counters->births = births_open(&tasks, error)) != NULL;
    }
    vec_free(&tasks);
    return opened;
}

/* A command can do without counters, as the kernel accounts for it anyway. */
static bool settle_for_nothing(struct counters *counters, struct error *error) {
    if (permissions_allow_perf_events(&counters->forbidden))
        return false;
    if (counters->target->kind != TARGET_COMMAND)
        return error_set(error, "%s", counters->forbidden.message);
    for (size_t i = 0; i < counters->events->count; i++)
        counters->support[i] = SUPPORT_FORBIDDEN;
    close_sites(&counters->sites);
    add_site(counters, (struct event_place){.cpu = -1}, 0);
    return true;
}

bool counters_open(struct counters *counters, event_list *events, const struct target *target,
                   struct counters_request request, struct error *error) {
    *counters = (struct counters){.events = events,
                                  .target = target,
                                  .mode.on_exec = request.on_exec,
                                  .support = xcalloc(events->count + 1, sizeof(enum support))};
    bool on_cpus = target->kind == TARGET_CPUS && !request.per_thread;
    /* Some filters kill for the attempt. */
    bool may_try = !events->count || !permissions_filter_refuses(SYS_perf_event_open);
    return (may_try && (on_cpus ? open_on_cpus : open_on_tasks)(counters, error)) ||
           settle_for_nothing(counters, error);
}

/* Twice, as a task that is being forked misses a switch, and passes that on to all its heirs. */
void counters_switch(struct counters *counters, bool on) {
    counters->mode.running = on;
    for (int pass = 0; pass < 1 + counters->mode.inherit; pass++)
        vec_each (site, &counters->sites)
            if (!on || !counters->mode.on_exec)
                site_switch(site, on);
    counters->mode.on_exec = false;
}

int counters_fd(const struct counters *counters) {
    return counters->births ? births_fd(counters->births) : -1;
}

static int owner_of(const struct counters *counters, int tid) {
    for (size_t i = counters->sites.count; i-- > 0;)
        if (counters->sites.items[i].place.pid == tid)
            return counters->sites.items[i].owner;
    return tid;
}

static void add_probes(struct counters *counters, struct birth birth) {
    int owner = owner_of(counters, birth.parent_tid);
    for (size_t i = 0; i < sites_for_thread(counters->target); i++) {
        struct site *site =
            add_site(counters, place_for_thread(counters->target, birth.task.tid, i), owner);
        site->is_late = true;
        for (size_t index = 0; index < counters->events->count; index++)
            if (counters->events->items[index].probe)
                site_open_counter(site, counters->events, index, counters->mode);
    }
    counters->latecomers++;
}

/* A lasting site with the same owner and CPU. It has to be made if news of a parent was lost. */
static size_t heir_of(struct counters *counters, size_t index) {
    const struct site *sites = counters->sites.items, *site = &sites[index];
    for (size_t i = 0; i < counters->sites.count; i++)
        if (!sites[i].is_late && sites[i].owner == site->owner &&
            sites[i].place.cpu == site->place.cpu)
            return i;
    add_site(counters, (struct event_place){0, site->place.cpu, -1}, site->owner);
    return counters->sites.count - 1;
}

static void remove_probes(struct counters *counters, int tid) {
    site_list *sites = &counters->sites;
    for (size_t i = sites->count; i-- > 0;) {
        if (!sites->items[i].is_late || sites->items[i].place.pid != tid)
            continue;
        size_t heir = heir_of(counters, i);
        site_retire(&sites->items[i], &sites->items[heir], counters->events, counters->closer);
        vec_remove(sites, i, 1);
    }
}

void counters_follow(struct counters *counters) {
    birth_list news = {0};
    if (counters->births)
        births_take(counters->births, &news);
    vec_each (birth, &news) {
        if (birth->is_end)
            remove_probes(counters, birth->task.tid);
        else
            add_probes(counters, *birth);
    }
    vec_free(&news);
}

void counters_read(struct counters *counters) {
    vec_each (site, &counters->sites)
        site_read(site, counters->events);
}

void counters_close(struct counters *counters) {
    close_sites(&counters->sites);
    births_close(counters->births);
    closer_free(counters->closer);
    free(counters->support);
    *counters = (struct counters){0};
}
