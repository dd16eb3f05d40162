/* The figures that perf derives from counts, under perf's names. */
#include "base/text.h"
#include "base/units.h"
#include "event/ledger.h"

#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define LOADS(cache) PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache
#define MISSES(cache) LOADS(cache) | PERF_COUNT_HW_CACHE_RESULT_MISS << 16

static const struct ratio {
    uint32_t type;
    uint64_t config;
    uint32_t base_type;
    uint64_t base_config;
    const char *unit;
    bool is_percent;
} ratios[] = {
    {HARDWARE(INSTRUCTIONS), HARDWARE(CPU_CYCLES), "insn per cycle"},
    {HARDWARE(BRANCH_MISSES), HARDWARE(BRANCH_INSTRUCTIONS), "of all branches", true},
    {HARDWARE(CACHE_MISSES), HARDWARE(CACHE_REFERENCES), "of all cache refs", true},
    {HARDWARE(STALLED_CYCLES_FRONTEND), HARDWARE(CPU_CYCLES), "frontend cycles idle", true},
    {HARDWARE(STALLED_CYCLES_BACKEND), HARDWARE(CPU_CYCLES), "backend cycles idle", true},
    {MISSES(L1D), LOADS(L1D), "of all L1-dcache accesses", true},
    {MISSES(L1I), LOADS(L1I), "of all L1-icache accesses", true},
    {MISSES(LL), LOADS(LL), "of all LL-cache accesses", true},
    {MISSES(DTLB), LOADS(DTLB), "of all dTLB cache accesses", true},
    {MISSES(ITLB), LOADS(ITLB), "of all iTLB cache accesses", true},
};

static bool is_generic(const struct event *event, uint32_t type, uint64_t config) {
    return event->generic.known && event->generic.type == type && event->generic.config == config;
}

/* A ratio means something only if both counts cover the same modes and cores. */
static bool cover_the_same(const struct event *a, const struct event *b) {
    const struct perf_event_attr *x = &a->attr, *y = &b->attr;
    bool same_cores =
        a->on_core_type == b->on_core_type && (!a->on_core_type || text_equal(a->pmu, b->pmu));
    return same_cores && x->exclude_user == y->exclude_user &&
           x->exclude_kernel == y->exclude_kernel && x->exclude_host == y->exclude_host &&
           x->exclude_idle == y->exclude_idle;
}

/* One of the same group was counted at the same moments, so it is preferred. 0 if there is none. */
static double find_base(const struct ledger *ledger, const struct ledger_part *part,
                        const struct event *event, const struct ratio *ratio) {
    double base = 0;
    for (size_t i = 0; i < ledger->events->count; i++) {
        const struct event *other = &ledger->events->items[i];
        if (is_generic(other, ratio->base_type, ratio->base_config) &&
            cover_the_same(event, other) && part->counts[i].state == COUNT_VALID &&
            (base == 0 || other->leader == event->leader))
            base = part->counts[i].value.mean;
    }
    return base;
}

static struct metric rate(double each_second) {
    static const char *const units[] = {"/sec", "K/sec", "M/sec", "G/sec"};
    size_t step = 0;
    for (; each_second >= 1000 && step + 1 < COUNT_OF(units); step++)
        each_second /= 1000;
    return (struct metric){each_second, units[step], .decimals = 3};
}

struct metric ledger_metric(const struct ledger *ledger, const struct ledger_part *part,
                            size_t index) {
    const struct event *event = &ledger->events->items[index];
    const struct count *count = &part->counts[index];
    double value = count->value.mean;
    double time = ledger->unscaled ? count->running.mean : count->enabled.mean;
    if (count->state != COUNT_VALID || event->unit || event->whole_cpus || time <= 0)
        return (struct metric){0};
    if (event->counts_time)
        return (struct metric){value / MAX_OF(ledger->elapsed.mean, 1), "CPUs utilized",
                               .decimals = 3};
    if (is_generic(event, HARDWARE(CPU_CYCLES)))
        return (struct metric){value / time, "GHz", .decimals = 3};
    for (const struct ratio *ratio = ratios; ratio < ratios + COUNT_OF(ratios); ratio++) {
        double base = is_generic(event, ratio->type, ratio->config)
                          ? find_base(ledger, part, event, ratio)
                          : 0;
        if (base > 0)
            return (struct metric){value / base * (ratio->is_percent ? 100 : 1), ratio->unit,
                                   ratio->is_percent, 2};
    }
    return rate(value / time * SECOND);
}
