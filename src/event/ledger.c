#include "event/ledger.h"

#include "base/text.h"
#include "event/pmu.h"
#include "os/file.h"

/* What the sites of one part counted of one event. */
struct sum {
    bool present;
    double value, enabled, running;
    double covered; /* the enabled time of the sites that counted at all */
};

static long topology(int cpu, const char *level) {
    char *line =
        file_read_line("%s/devices/system/cpu/cpu%d/topology/%s", sysfs_root(), cpu, level);
    long id = line ? strtol(line, NULL, 10) : 0;
    free(line);
    return MAX_OF(id, 0);
}

static long node_of(int cpu) {
    char *folder = xasprintf("%s/devices/system/cpu/cpu%d", sysfs_root(), cpu);
    string_vec names = {0};
    file_list_folder(folder, &names);
    long node = 0;
    vec_each (name, &names)
        if (text_starts_with(*name, "node"))
            node = strtol(*name + strlen("node"), NULL, 10);
    string_vec_free(&names);
    free(folder);
    return node;
}

static char *label_of(const struct site *site, enum parting parting) {
    int cpu = site->place.cpu;
    if (parting == BY_NOTHING)
        return xstrdup("");
    if (parting == BY_THREAD)
        return xasprintf("%s-%d", site->name ? site->name : "?", site->owner);
    if (parting == BY_CPU)
        return xasprintf("CPU%d", cpu);
    if (parting == BY_NODE)
        return xasprintf("N%ld", node_of(cpu));
    struct buffer label = {0};
    buffer_printf(&label, "S%ld", topology(cpu, "physical_package_id"));
    if (parting != BY_SOCKET)
        buffer_printf(&label, "-D%ld", topology(cpu, "die_id"));
    if (parting == BY_CORE)
        buffer_printf(&label, "-C%ld", topology(cpu, "core_id"));
    return buffer_text(&label);
}

static size_t find_part(struct ledger *ledger, const struct site *site) {
    char *label = label_of(site, ledger->parting);
    /* A thread is the same under another name. */
    uint32_t id = ledger->parting == BY_THREAD
                      ? intern_bytes(&ledger->keys, &site->owner, sizeof site->owner)
                      : intern_text(&ledger->keys, label);
    if (id <= ledger->parts.count) {
        free(label);
        return id - 1;
    }
    struct count *counts = xcalloc(ledger->events->count + 1, sizeof *counts);
    vec_push(&ledger->parts, (struct ledger_part){.label = label, .counts = counts});
    return id - 1;
}

static void add_reading(struct sum *sum, const struct counter *counter, bool since_last_read,
                        bool unscaled) {
    struct reading now = counter->now,
                   from = since_last_read ? counter->before : (struct reading){0};
    double value = (double)now.value - (double)from.value;
    double running = (double)now.running - (double)from.running;
    double enabled = MAX_OF((double)now.enabled - (double)from.enabled, running);
    sum->enabled += enabled;
    if (running <= 0)
        return;
    sum->running += running;
    sum->covered += enabled;
    sum->value += unscaled || enabled == running ? value : value * enabled / running;
}

static size_t row_of(const struct ledger *ledger, size_t index) {
    while (index && ledger->events->items[index].adds_to_previous && !ledger->unmerged)
        index--;
    return index;
}

static void add_site(const struct ledger *ledger, const struct site *site, struct ledger_span span,
                     struct sum *sums) {
    for (size_t i = 0; i < ledger->events->count; i++) {
        struct sum *sum = &sums[row_of(ledger, i)];
        sum->present |= event_is_on_cpu(&ledger->events->items[i], site->place.cpu);
        add_reading(sum, &site->counters.items[i], span.since_last_read, ledger->unscaled);
    }
}

static void add_value(struct count *count, double value, double enabled, double running) {
    count->state = COUNT_VALID;
    spread_add(&count->value, value);
    spread_add(&count->enabled, enabled);
    spread_add(&count->running, running);
}

static void add_state(struct count *count, enum count_state state) {
    count->state = MAX_OF(count->state, state);
}

/* A target that never ran did nothing, which is a count of 0; one that ran unwatched has none. */
static void add_sum(struct count *count, struct sum sum, double scale, bool unscaled) {
    if (sum.enabled > 0 && sum.running <= 0) {
        add_state(count, COUNT_NOT_COUNTED);
        return;
    }
    if (!unscaled && sum.covered < sum.enabled)
        scale *= sum.enabled / sum.covered;
    add_value(count, sum.value * scale, sum.enabled, sum.running);
}

static bool read_usage(const struct event *event, const struct child_usage *usage,
                       uint64_t *value) {
    if (event->attr.type != PERF_TYPE_SOFTWARE || event->modes_given)
        return false;
    if (event->counts_time)
        *value = usage->user_time + usage->system_time;
    else if (event->attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES)
        *value = usage->voluntary_switches + usage->involuntary_switches;
    else if (event->attr.config == PERF_COUNT_SW_PAGE_FAULTS)
        *value = usage->minor_faults + usage->major_faults;
    else if (event->attr.config == PERF_COUNT_SW_PAGE_FAULTS_MIN)
        *value = usage->minor_faults;
    else if (event->attr.config == PERF_COUNT_SW_PAGE_FAULTS_MAJ)
        *value = usage->major_faults;
    else
        return false;
    return true;
}

static void add_from_usage(struct count *count, const struct event *event,
                           struct ledger_span span) {
    uint64_t value;
    if (!span.usage || !span.usage_fits || !read_usage(event, span.usage, &value)) {
        add_state(count, COUNT_UNSUPPORTED);
        return;
    }
    double time = (double)(span.usage->user_time + span.usage->system_time);
    add_value(count, (double)value, time, time);
    count->from_usage = true;
}

static void add_tool(struct count *count, enum event_tool tool, struct ledger_span span) {
    if (tool != TOOL_DURATION && !span.usage) {
        add_state(count, COUNT_NOT_COUNTED);
        return;
    }
    double time = (double)(tool == TOOL_DURATION    ? span.elapsed
                           : tool == TOOL_USER_TIME ? span.usage->user_time
                                                    : span.usage->system_time);
    add_value(count, time, time, time);
}

static void add_part(struct ledger *ledger, size_t part, const struct sum *sums,
                     const struct counters *counters, struct ledger_span span) {
    const enum support *support = counters->support;
    for (size_t i = 0; i < ledger->events->count; i++) {
        const struct event *event = &ledger->events->items[i];
        struct count *count = &ledger->parts.items[part].counts[i];
        bool has_row = row_of(ledger, i) == i && (sums[i].present || ledger->parting == BY_NOTHING);
        if (!has_row || (event->tool && part > 0))
            continue;
        count->incomplete |= event->probe && counters->latecomers;
        if (event->tool)
            add_tool(count, event->tool, span);
        else if (support[i] == SUPPORT_FORBIDDEN)
            add_from_usage(count, event, span);
        else if (support[i] == SUPPORT_MISSING)
            add_state(count, COUNT_UNSUPPORTED);
        else if (support[i] == SUPPORT_UNTRIED || !span.counted)
            add_state(count, COUNT_NOT_COUNTED);
        else
            add_sum(count, sums[i], event->scale, ledger->unscaled);
    }
}

void ledger_add(struct ledger *ledger, const struct counters *counters, struct ledger_span span) {
    size_t width = ledger->events->count;
    VEC(struct sum) sums = {0};
    vec_each (part, &ledger->parts)
        part->cpu_count = 0;
    vec_each (site, &counters->sites) {
        size_t part = find_part(ledger, site);
        ledger->parts.items[part].cpu_count++;
        vec_resize(&sums, ledger->parts.count * width + 1);
        add_site(ledger, site, span, sums.items + part * width);
    }
    for (size_t part = 0; sums.items && part < ledger->parts.count; part++)
        add_part(ledger, part, sums.items + part * width, counters, span);
    vec_free(&sums);
    spread_add(&ledger->elapsed, (double)span.elapsed);
    if (span.usage) {
        spread_add(&ledger->user_time, (double)span.usage->user_time);
        spread_add(&ledger->system_time, (double)span.usage->system_time);
    }
}

void ledger_free(struct ledger *ledger) {
    vec_each (part, &ledger->parts) {
        free(part->label);
        free(part->counts);
    }
    vec_free(&ledger->parts);
    intern_table_free(&ledger->keys);
    ledger->elapsed = ledger->user_time = ledger->system_time = (struct spread){0};
}
