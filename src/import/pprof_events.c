/* A pprof sample has a value for each of several types, and does not say how many observations they
 * rest on. Writers pair a count with an amount, the count first: samples and cpu, alloc_objects and
 * alloc_space, contentions and delay. */
#include "base/text.h"
#include "base/units.h"
#include "import/pprof.h"

struct unit {
    const char *name;
    enum event_unit unit;
    uint64_t scale;
};

static struct unit unit_of(const Pprof__Profile *profile, const Pprof__ValueType *type) {
    static const struct unit units[] = {
        {"nanoseconds", UNIT_NANOSECONDS, 1},
        {"ns", UNIT_NANOSECONDS, 1},
        {"microseconds", UNIT_NANOSECONDS, MICROSECOND},
        {"us", UNIT_NANOSECONDS, MICROSECOND},
        {"milliseconds", UNIT_NANOSECONDS, MILLISECOND},
        {"ms", UNIT_NANOSECONDS, MILLISECOND},
        {"seconds", UNIT_NANOSECONDS, SECOND},
        {"bytes", UNIT_BYTES, 1},
        {"kilobytes", UNIT_BYTES, KIB},
        {"megabytes", UNIT_BYTES, MIB},
    };
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (text_equal(units[i].name, pprof_text(profile, type->unit_text)))
            return units[i];
    return (struct unit){"count", UNIT_COUNT, 1};
}

static const char *column_name(const Pprof__Profile *profile, int column) {
    return pprof_text(profile, profile->sample_types[column]->type_text);
}

static bool is_count(const Pprof__Profile *profile, int column) {
    return column >= 0 && unit_of(profile, profile->sample_types[column]).unit == UNIT_COUNT;
}

static bool is_in_period_unit(const Pprof__Profile *profile, int column) {
    return (size_t)column < profile->n_sample_types && profile->period_type &&
           profile->period > 0 &&
           text_equal(unit_of(profile, profile->period_type).name,
                      unit_of(profile, profile->sample_types[column]).name);
}

/* Whether the column only counts the samples behind the next one. */
static bool counts_samples(const Pprof__Profile *profile, int column) {
    if (!is_count(profile, column) || (size_t)column + 1 == profile->n_sample_types)
        return false;
    const char *name = column_name(profile, column);
    return text_equal(name, "samples") || text_equal(name, "sample") ||
           text_ends_with(name, "_sample");
}

static struct pprof_event event_of(const Pprof__Profile *profile, int column) {
    struct pprof_event event = {column, unit_of(profile, profile->sample_types[column]).scale,
                                NO_COLUMN, NO_COLUMN};
    if (counts_samples(profile, column - 1)) {
        event.count_column = column - 1;
        return event;
    }
    bool counts = is_count(profile, column);
    if (counts || is_count(profile, column - 1))
        event.count_column = column - !counts;
    if (is_in_period_unit(profile, column))
        event.amount_column = column;
    else if (counts && is_in_period_unit(profile, column + 1))
        event.amount_column = column + 1;
    return event;
}

/* A heap is sampled by bytes, but a large object weighs more than the period. */
static uint64_t period_of(const Pprof__Profile *profile, const struct pprof_event *event,
                          enum event_unit unit) {
    if (unit == UNIT_COUNT && event->count_column == event->column)
        return 1;
    if (unit == UNIT_BYTES || !is_in_period_unit(profile, event->column) || profile->period == 1)
        return 0;
    return (uint64_t)profile->period * event->scale;
}

static void add_event(const Pprof__Profile *profile, int column, uint32_t flags,
                      struct writer *writer, pprof_event_vec *events) {
    struct pprof_event event = event_of(profile, column);
    struct profile_event described = {column_name(profile, column),
                                      unit_of(profile, profile->sample_types[column]).unit, flags};
    described.period = period_of(profile, &event, described.unit);
    if (described.unit == UNIT_NANOSECONDS && described.period)
        described.frequency = (SECOND + described.period / 2) / described.period;
    if (text_starts_with(described.name, "wall"))
        described.flags |= EVENT_WALL;
    if (!*described.name)
        described.name = "samples";
    writer_add_event(writer, &described);
    vec_push(events, event);
}

void pprof_add_events(const Pprof__Profile *profile, uint32_t flags, struct writer *writer,
                      pprof_event_vec *events) {
    int count = (int)profile->n_sample_types, first = count - 1;
    const char *preferred = pprof_text(profile, profile->default_sample_type_text);
    for (int column = 0; *preferred && column < count; column++)
        if (text_equal(column_name(profile, column), preferred))
            first = column + counts_samples(profile, column);
    add_event(profile, first, flags, writer, events);
    for (int column = 0; column < count; column++)
        if (column != first && !counts_samples(profile, column))
            add_event(profile, column, flags, writer, events);
}

uint64_t pprof_observations(const Pprof__Profile *profile, const struct pprof_event *event,
                            const Pprof__Sample *sample) {
    uint64_t observations = UINT64_MAX, period = (uint64_t)profile->period;
    if (event->count_column != NO_COLUMN)
        observations = (uint64_t)sample->values[event->count_column];
    if (event->amount_column != NO_COLUMN)
        observations = MIN_OF(
            observations, ((uint64_t)sample->values[event->amount_column] + period / 2) / period);
    return observations && observations != UINT64_MAX ? observations : 1;
}
