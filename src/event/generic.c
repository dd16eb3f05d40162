#include "event/generic.h"

#include "base/text.h"

#include <stdio.h>
#include <strings.h>

#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id

const struct tool_event tool_events[TOOL_COUNT] = {
    [TOOL_DURATION] = {"duration_time", "elapsed time"},
    [TOOL_USER_TIME] = {"user_time", "the command's CPU time in user mode"},
    [TOOL_SYSTEM_TIME] = {"system_time", "the command's CPU time in the kernel"},
};

static const struct generic_event named[] = {
    {HARDWARE(CPU_CYCLES), "cycles", "cpu-cycles", "CPU cycles, at the speed of the moment"},
    {HARDWARE(INSTRUCTIONS), "instructions", NULL, "instructions completed"},
    {HARDWARE(CACHE_REFERENCES), "cache-references", NULL, "accesses to the last-level cache"},
    {HARDWARE(CACHE_MISSES), "cache-misses", NULL, "misses in the last-level cache"},
    {HARDWARE(BRANCH_INSTRUCTIONS), "branches", "branch-instructions", "branches completed"},
    {HARDWARE(BRANCH_MISSES), "branch-misses", NULL, "mispredicted branches"},
    {HARDWARE(BUS_CYCLES), "bus-cycles", NULL, "cycles of the bus clock"},
    {HARDWARE(STALLED_CYCLES_FRONTEND), "stalled-cycles-frontend", "idle-cycles-frontend",
     "cycles waiting for instructions"},
    {HARDWARE(STALLED_CYCLES_BACKEND), "stalled-cycles-backend", "idle-cycles-backend",
     "cycles waiting for data or execution units"},
    {HARDWARE(REF_CPU_CYCLES), "ref-cycles", NULL, "cycles at the CPU's nominal speed"},
    {SOFTWARE(CPU_CLOCK), "cpu-clock", NULL, "CPU time, by each CPU's timer"},
    {SOFTWARE(TASK_CLOCK), "task-clock", NULL, "CPU time, by each task's clock"},
    {SOFTWARE(PAGE_FAULTS), "page-faults", "faults", "page faults"},
    {SOFTWARE(PAGE_FAULTS_MIN), "minor-faults", NULL, "page faults served from memory"},
    {SOFTWARE(PAGE_FAULTS_MAJ), "major-faults", NULL, "page faults that waited for storage"},
    {SOFTWARE(CONTEXT_SWITCHES), "context-switches", "cs", "times that a task left its CPU"},
    {SOFTWARE(CPU_MIGRATIONS), "cpu-migrations", "migrations", "moves of a task to another CPU"},
    {SOFTWARE(ALIGNMENT_FAULTS), "alignment-faults", NULL,
     "unaligned accesses that the kernel mended"},
    {SOFTWARE(EMULATION_FAULTS), "emulation-faults", NULL, "instructions that the kernel emulated"},
    {PERF_TYPE_SOFTWARE, SOFTWARE_CGROUP_SWITCHES, "cgroup-switches", NULL,
     "switches to a task of another cgroup"},
    {SOFTWARE(DUMMY), "dummy", NULL, "counts nothing"},
};

/* One part of a cache event's name. Its index is the kernel's number for it. */
struct cache_word {
    const char *spellings; /* between bars, the usual one first */
    const char *meaning;
    unsigned operations; /* for a cache, a bit for each that makes sense */
};

enum { LOAD = 1, STORE = 2, PREFETCH = 4 };

static const struct cache_word caches[] = {
    {"L1-dcache|l1-d|l1d|L1-data", "level 1 data cache", LOAD | STORE | PREFETCH},
    {"L1-icache|l1-i|l1i|L1-instruction", "level 1 instruction cache", LOAD | PREFETCH},
    {"LLC|L2", "last-level cache", LOAD | STORE | PREFETCH},
    {"dTLB|d-tlb|Data-TLB", "data TLB", LOAD | STORE | PREFETCH},
    {"iTLB|i-tlb|Instruction-TLB", "instruction TLB", LOAD},
    {"branch|bpu|btb|bpc", "branch predictor", LOAD},
    {"node", "local memory node", LOAD | STORE | PREFETCH},
};
static const struct cache_word operations[] = {
    {"load|loads|read", "loads"},
    {"store|stores|write", "stores"},
    {"prefetch|prefetches|speculative-read|speculative-load", "prefetches"},
};
static const struct cache_word results[] = {{"refs|reference|ops|access"}, {"misses|miss"}};

/* Steps over one of the words and a dash after it. Gives the word's index, or -1. */
static int take_word(const char **text, const struct cache_word *words, size_t count) {
    for (size_t i = 0; i < count; i++) {
        for (const char *next = words[i].spellings; *next; next += *next == '|') {
            size_t length = strcspn(next, "|");
            const char *end = *text + strnlen(*text, length);
            if (strncasecmp(*text, next, length) == 0 && (!*end || (*end == '-' && end[1]))) {
                *text = end + (*end == '-');
                return (int)i;
            }
            next += length;
        }
    }
    return -1;
}

static uint64_t cache_config(uint64_t cache, uint64_t operation, uint64_t result) {
    return cache | operation << 8 | result << 16;
}

static bool find_cache_event(const char *name, struct perf_event_attr *attr) {
    int cache = take_word(&name, caches, COUNT_OF(caches));
    int operation = take_word(&name, operations, COUNT_OF(operations));
    int result = take_word(&name, results, COUNT_OF(results));
    if (operation < 0)
        operation = take_word(&name, operations, COUNT_OF(operations));
    operation = MAX_OF(operation, PERF_COUNT_HW_CACHE_OP_READ);
    result = MAX_OF(result, PERF_COUNT_HW_CACHE_RESULT_ACCESS);
    if (cache < 0 || *name || !(caches[cache].operations & 1U << operation))
        return false;
    attr->type = PERF_TYPE_HW_CACHE;
    attr->config = cache_config((uint64_t)cache, (uint64_t)operation, (uint64_t)result);
    return true;
}

bool generic_find(const char *name, struct perf_event_attr *attr) {
    for (const struct generic_event *event = named; event < named + COUNT_OF(named); event++) {
        if (text_equal(event->name, name) || (event->alias && text_equal(event->alias, name))) {
            attr->type = event->type;
            attr->config = event->config;
            return true;
        }
    }
    return find_cache_event(name, attr);
}

static struct generic_event cache_event(size_t cache, size_t operation, bool misses) {
    struct generic_event event = {PERF_TYPE_HW_CACHE, cache_config(cache, operation, misses)};
    const char *where = caches[cache].spellings, *plural = operations[operation].meaning;
    const char *what = misses ? operations[operation].spellings : plural;
    snprintf(event.name, sizeof event.name, "%.*s-%.*s%s", (int)strcspn(where, "|"), where,
             (int)strcspn(what, "|"), what, misses ? "-misses" : "");
    snprintf(event.description, sizeof event.description, "%s that %s the %s", plural,
             misses ? "missed" : "reached", caches[cache].meaning);
    return event;
}

void generic_list_all(generic_list *events) {
    for (size_t i = 0; i < COUNT_OF(named); i++)
        vec_push(events, named[i]);
    for (size_t cache = 0; cache < COUNT_OF(caches); cache++) {
        for (size_t operation = 0; operation < COUNT_OF(operations); operation++) {
            if (caches[cache].operations & 1U << operation) {
                vec_push(events, cache_event(cache, operation, false));
                vec_push(events, cache_event(cache, operation, true));
            }
        }
    }
}
