#include "base/text.h"
#include "cli/command.h"
#include "event/catalog.h"
#include "event/event.h"
#include "event/permissions.h"
#include "event/pmu.h"

#include <errno.h>
#include <fnmatch.h>

enum { NAME_WIDTH = 42 };

struct settings {
    bool all, names_only, no_descriptions;
};

static const struct option options[] = {
    {0, "all", NULL, option_flag, offsetof(struct settings, all),
     "also the events that do not open here, marked"},
    {0, "no-desc", NULL, option_flag, offsetof(struct settings, no_descriptions),
     "leave out the descriptions"},
    {0, "raw-dump", NULL, option_flag, offsetof(struct settings, names_only),
     "names alone, one on a line"},
    {'d', "desc", NULL, option_ignored},
    {'v', "long-desc", NULL, option_ignored},
    {0},
};

static const struct {
    const char *word, *other_word, *title;
} kinds[KIND_COUNT] = {
    [KIND_HARDWARE] = {"hw", "hardware", "Hardware events"},
    [KIND_CACHE] = {"cache", "hwcache", "Cache events"},
    [KIND_SOFTWARE] = {"sw", "software", "Software events"},
    [KIND_TOOL] = {"tool", "tool", "Events for stat alone"},
    [KIND_PMU] = {"pmu", "pmu", "Events that the kernel's PMUs name"},
    [KIND_MODEL] = {"model", "pfm", "Events of this CPU model"},
    [KIND_TRACEPOINT] = {"tracepoint", "tracepoints", "Tracepoints, with their fields"},
};

/* Events that are spelled out, not named. */
static const struct {
    const char *form, *pmu, *description;
} forms[] = {
    {"rNNN", NULL, "a raw code from the CPU's manual, in hexadecimal"},
    {"PMU/TERM=VALUE,.../", "software", "the fields of a PMU in /sys/bus/event_source/devices"},
    {"mem:ADDRESS[/SIZE][:rwx]", "breakpoint", "accesses to an address"},
    {"kprobe:FUNCTION", "kprobe", "calls of a kernel function (needs root)"},
    {"uprobe:FILE:FUNCTION", "uprobe", "calls of a program's or library's function (needs root)"},
};

struct listing {
    struct settings settings;
    bool chosen[KIND_COUNT], any_chosen;
    text_vec words;
    const char *title; /* still to be printed, before the first event of a kind */
    size_t shown, hidden;
};

static void read_operands(struct listing *listing, const text_vec *operands) {
    vec_each (word, operands) {
        enum event_kind kind = 0;
        while (kind < KIND_COUNT && !text_equal(*word, kinds[kind].word) &&
               !text_equal(*word, kinds[kind].other_word))
            kind++;
        if (kind < KIND_COUNT)
            listing->chosen[kind] = listing->any_chosen = true;
        else
            vec_push(&listing->words, *word);
    }
}

static bool text_matches(const char *text, const char *word) {
    if (!text)
        return false;
    return strpbrk(word, "*?[") ? fnmatch(word, text, FNM_CASEFOLD) == 0
                                : strcasestr(text, word) != NULL;
}

static bool is_sought(const struct listing *listing, struct catalog_entry entry, bool describes) {
    vec_each (word, &listing->words)
        if (text_matches(entry.name, *word) || text_matches(entry.alias, *word) ||
            (describes && !strpbrk(*word, "*?[") && text_matches(entry.description, *word)))
            return true;
    return !listing->words.count;
}

/* 0, or why it does not open. On a hybrid CPU, one type of core that has it is enough. */
static int try_name(const char *name) {
    event_list events = {0};
    int errnum = ENOENT;
    event_list_parse(&events, name, NULL);
    for (size_t i = 0; i < events.count && errnum; i++) {
        struct event *event = &events.items[i];
        errnum = event->tool ? 0 : event_try(event);
        if (errnum == EACCES && !event_occurs_in_kernel_only(event) && event_narrow_to_user(event))
            errnum = event_try(event);
    }
    event_list_free(&events);
    return errnum;
}

static void print_entry(struct listing *listing, struct catalog_entry entry, int errnum) {
    listing->shown++;
    if (listing->settings.names_only) {
        puts(entry.name);
        return;
    }
    if (listing->title)
        printf("%s%s:\n", listing->shown > 1 ? "\n" : "", listing->title);
    listing->title = NULL;
    int width =
        printf("  %s%s%s", entry.name, entry.alias ? " or " : "", entry.alias ? entry.alias : "");
    const char *description = listing->settings.no_descriptions ? "" : entry.description;
    const char *mark = event_is_unsupported(errnum) ? "[not supported] " : "[not permitted] ";
    if (errnum || *description)
        printf("%*s%s%s", MAX_OF(NAME_WIDTH - width, 2), "", errnum ? mark : "", description);
    putchar('\n');
}

/* Closing a tracepoint takes the kernel tens of milliseconds, so one stands for all that are
 * allowed alike: those of system calls, and the others. */
static int try_entry(enum event_kind kind, const char *name, int verdicts[2]) {
    if (kind != KIND_TRACEPOINT)
        return try_name(name);
    int *verdict = &verdicts[text_starts_with(name, "syscalls:")];
    if (*verdict < 0)
        *verdict = try_name(name);
    return *verdict;
}

static void list_kind(struct listing *listing, enum event_kind kind) {
    struct catalog catalog = {0};
    struct error error = {0};
    if (!catalog_load(&catalog, kind, &error) && (listing->any_chosen || kind == KIND_TRACEPOINT))
        print_note("%s", error.message);
    listing->title = kinds[kind].title;
    int verdicts[2] = {-1, -1};
    vec_each (entry, &catalog.entries) {
        if (!is_sought(listing, *entry, kind != KIND_TRACEPOINT))
            continue;
        int errnum = try_entry(kind, entry->name, verdicts);
        if (!errnum || listing->settings.all)
            print_entry(listing, *entry, errnum);
        else
            listing->hidden++;
    }
    catalog_free(&catalog);
}

static void list_forms(struct listing *listing, bool has_core_pmu) {
    listing->title = "Events to spell out";
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct catalog_entry entry = {forms[i].form, NULL, forms[i].description};
        uint32_t type;
        bool present = forms[i].pmu ? pmu_type(forms[i].pmu, &type) : has_core_pmu;
        if ((present || listing->settings.all) && is_sought(listing, entry, true))
            print_entry(listing, entry, present ? 0 : ENOENT);
    }
}

static void note_hidden(size_t count, bool has_core_pmu) {
    struct error error = {0};
    if (!permissions_allow_perf_events(&error))
        print_note("%s", error.message);
    print_note("%zu event%s not open here%s; --all shows %s", count, count > 1 ? "s do" : " does",
               has_core_pmu ? "" : " (this machine has no hardware counters)",
               count > 1 ? "them" : "it");
}

static int run(const struct command *command, char **words) {
    struct listing listing = {0};
    text_vec operands = {0};
    int status = STATUS_DONE;
    if (!command_parse(command, words, &listing.settings, &operands, &status))
        return status;
    read_operands(&listing, &operands);
    for (enum event_kind kind = 0; kind < KIND_COUNT; kind++)
        if (listing.chosen[kind] || !listing.any_chosen)
            list_kind(&listing, kind);
    bool has_core_pmu = pmu_has_cores();
    if (!listing.any_chosen && !listing.settings.names_only)
        list_forms(&listing, has_core_pmu);
    fflush(stdout);
    if (listing.hidden)
        note_hidden(listing.hidden, has_core_pmu);
    else if (!listing.shown)
        print_note("no event matches");
    vec_free(&listing.words);
    vec_free(&operands);
    return status;
}

const struct command list_command = {
    .name = "list",
    .summary = "list the events that this machine has",
    .usage = "[options] [hw|cache|sw|tool|pmu|model|tracepoint]... [WORD]...",
    .description = "Lists the events that open on this machine for this user, for use with -e.\n"
                   "A WORD is sought in names and descriptions; with * or ? it is a pattern.\n",
    .groups = (const struct option_group[]){{"Options", options}, {0}},
    .verbs = (const char *const[]){"hw", "cache", "sw", "tool", "pmu", "model", "tracepoint", NULL},
    .operand = "EVENT",
    .run = run,
};
