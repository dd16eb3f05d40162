/* Events that the kernel or sysfs names, raw codes and breakpoints. */
#include "base/arch.h"
#include "base/text.h"
#include "event/generic.h"
#include "event/pmu.h"
#include "event/spelling.h"

#include <fnmatch.h>
#include <linux/hw_breakpoint.h>

static char *terms_text(const struct spelling *spelling, const char *first) {
    struct buffer text = {0};
    buffer_append_text(&text, first);
    vec_each (term, &spelling->terms)
        buffer_printf(&text, "%s%s", text.count ? "," : "", *term);
    return buffer_text(&text);
}

/* Adds an event of `pmu`, named LABEL/FIRST,TERMS/. */
static struct event *add_of_pmu(const char *pmu, const char *label, const char *first,
                                const struct spelling *spelling, event_list *events) {
    char *terms = terms_text(spelling, first);
    struct event *event = event_list_add(events, xasprintf("%s/%s/", label, terms), 0, 0);
    event->name_has_terms = true;
    free(terms);
    pmu_adopt(pmu, event);
    return event;
}

static void add_for_core_type(const char *pmu, const struct perf_event_attr *code,
                              const struct spelling *spelling, event_list *events) {
    struct event *event = add_of_pmu(pmu, pmu, spelling->base, spelling, events);
    if (code->type == PERF_TYPE_RAW)
        event->attr.config = code->config;
    else
        pmu_set_generic(event, code->type, code->config);
}

static bool find_code(const char *name, struct perf_event_attr *code) {
    uint64_t raw;
    if (!raw_code_parse(name, &raw))
        return generic_find(name, code);
    *code = (struct perf_event_attr){.type = PERF_TYPE_RAW, .config = raw};
    return true;
}

enum lookup lookup_generic(const struct spelling *spelling, event_list *events,
                           struct error *error) {
    struct perf_event_attr code = {0};
    if (!find_code(spelling->base, &code))
        return LOOKUP_ABSENT;
    string_vec cores = {0};
    if (code.type != PERF_TYPE_SOFTWARE)
        pmu_list_cores(&cores);
    if (cores.count > 1) {
        vec_each (pmu, &cores)
            add_for_core_type(*pmu, &code, spelling, events);
    } else {
        struct event *event =
            event_list_add(events, xstrdup(spelling->base), code.type, code.config);
        event->generic = (struct event_code){code.type != PERF_TYPE_RAW, code.type, code.config};
        event->counts_time =
            code.type == PERF_TYPE_SOFTWARE && code.config <= PERF_COUNT_SW_TASK_CLOCK;
    }
    string_vec_free(&cores);
    return LOOKUP_FOUND;
}

enum lookup lookup_tool(const struct spelling *spelling, event_list *events, struct error *error) {
    for (enum event_tool tool = TOOL_DURATION; tool < TOOL_COUNT; tool++) {
        if (text_equal(spelling->base, tool_events[tool].name)) {
            /* No PMU has this type, so the kernel refuses it. */
            struct event *event = event_list_add(events, xstrdup(spelling->base), INT32_MAX, 0);
            event->tool = tool;
            event->unit = xstrdup("ns");
            return LOOKUP_FOUND;
        }
    }
    return LOOKUP_ABSENT;
}

/* "imc" and "uncore_imc" both stand for uncore_imc_0, uncore_imc_1 and so on. */
static bool is_unit_of(const char *pmu, const char *family) {
    if (text_starts_with(pmu, "uncore_") && !text_starts_with(family, "uncore_"))
        pmu += strlen("uncore_");
    if (!text_starts_with(pmu, family))
        return false;
    const char *rest = pmu + strlen(family);
    return !*rest || (*rest == '_' && rest[1] && !rest[1 + strspn(rest + 1, "0123456789")]);
}

static bool pmu_matches(const char *pmu, const char *word) {
    uint32_t type;
    /* In kprobe/config1=N/, the kernel would take N for an address of ours. */
    if (text_ends_with(pmu, "probe"))
        return false;
    if (pmu_type(word, &type))
        return text_equal(pmu, word);
    return fnmatch(word, pmu, 0) == 0 || is_unit_of(pmu, word) ||
           (text_equal(word, "cpu") && pmu_is_core(pmu));
}

enum lookup lookup_pmu(const struct spelling *spelling, event_list *events, struct error *error) {
    if (!spelling->has_terms)
        return LOOKUP_ABSENT;
    size_t first = events->count;
    string_vec pmus = {0};
    pmu_list_all(&pmus);
    vec_each (pmu, &pmus) {
        if (!pmu_matches(*pmu, spelling->base))
            continue;
        bool is_core = pmu_is_core(*pmu), follows = events->count > first;
        struct event *event =
            add_of_pmu(*pmu, is_core ? *pmu : spelling->base, "", spelling, events);
        event->adds_to_previous = follows && !is_core;
    }
    string_vec_free(&pmus);
    return events->count > first ? LOOKUP_FOUND : LOOKUP_ABSENT;
}

static bool add_named(const char *pmu, const struct spelling *spelling, bool follows,
                      event_list *events, struct error *error) {
    struct event *event = add_of_pmu(pmu, pmu, spelling->base, spelling, events);
    if (!event->on_core_type) {
        free(event->name);
        event->name = xstrdup(spelling->base);
        event->name_has_terms = false;
        event->adds_to_previous = follows && event->whole_cpus;
    }
    string_vec terms = {0};
    vec_push(&terms, spelling->base);
    vec_each (term, &spelling->terms)
        vec_push(&terms, *term);
    bool applied = terms_apply(&terms, event, error);
    vec_free(&terms);
    return applied;
}

enum lookup lookup_pmu_event(const struct spelling *spelling, event_list *events,
                             struct error *error) {
    enum lookup outcome = LOOKUP_ABSENT;
    string_vec pmus = {0};
    pmu_list_all(&pmus);
    for (size_t i = 0; i < pmus.count && outcome != LOOKUP_FAILED; i++) {
        char *definition = pmu_read_event(pmus.items[i], spelling->base, NULL);
        if (definition)
            outcome = lookup_outcome(
                add_named(pmus.items[i], spelling, outcome == LOOKUP_FOUND, events, error));
        free(definition);
    }
    string_vec_free(&pmus);
    return outcome;
}

static bool parse_access(const char *text, uint32_t *access) {
    *access = (strchr(text, 'r') ? HW_BREAKPOINT_R : 0) |
              (strchr(text, 'w') ? HW_BREAKPOINT_W : 0) | (strchr(text, 'x') ? HW_BREAKPOINT_X : 0);
    return *text && !text[strspn(text, "rwx")] && *access <= HW_BREAKPOINT_X;
}

/* ADDRESS[/SIZE][:ACCESS], which it cuts up. */
static bool parse_breakpoint(char *text, struct perf_event_attr *attr) {
    char *place = strsep(&text, ":"), *start = strsep(&place, "/");
    uint64_t address, size = HW_BREAKPOINT_LEN_4;
    enum arch host = ARCH_HOST;
    if (!text_to_u64(start, &address) || !parse_access(text ? text : "rw", &attr->bp_type))
        return false;
    if (attr->bp_type == HW_BREAKPOINT_X && host == ARCH_X86_64)
        size = sizeof(long);
    if (place && !text_to_u64(place, &size))
        return false;
    attr->bp_addr = address;
    attr->bp_len = size;
    return size > 0;
}

enum lookup lookup_breakpoint(const struct spelling *spelling, event_list *events,
                              struct error *error) {
    if (!text_starts_with(spelling->base, "mem:"))
        return LOOKUP_ABSENT;
    struct event *event = event_list_add(events, xstrdup(spelling->base), PERF_TYPE_BREAKPOINT, 0);
    char *text = xstrdup(spelling->base + strlen("mem:"));
    bool parsed = parse_breakpoint(text, &event->attr);
    free(text);
    return lookup_outcome(
        parsed || error_usage(error, "a breakpoint is mem:ADDRESS[/SIZE][:r|w|rw|x], such as "
                                     "mem:0x404028/8:w"));
}
