/* pprof profiles, as Go, gperftools' converter and continuous profilers write them. */
#include "import/pprof.h"

#include "base/text.h"
#include "base/units.h"
#include "import/protobuf_shape.h"
#include "profile/format.h"

#include <errno.h>

#define SIZE_LIMIT (1024 * MIB)

enum { TYPE_LIMIT = 256, ALLOCATION_COST = 16 };

/* An empty message is two bytes in the file, and a hundred in memory. */
static void *allocate(void *allowance, size_t size) {
    return allowance_take(allowance, size + ALLOCATION_COST) ? xmalloc(size) : NULL;
}

static void release(void *allowance, void *memory) {
    free(memory);
}

static Pprof__Profile *unpack(const struct buffer *bytes, struct allowance *allowance,
                              struct error *error) {
    Pprof__Profile *profile = pprof__profile__unpack(
        &(ProtobufCAllocator){allocate, release, allowance}, bytes->count, bytes->items);
    if (!profile && allowance_check(allowance, error))
        error_fill(error, 0, false, "the pprof profile is damaged or cut short");
    for (size_t i = 0; profile && i < profile->n_texts; i++)
        profile->texts[i][strnlen(profile->texts[i], STRING_SIZE_LIMIT)] = '\0';
    return profile;
}

static Pprof__Profile *read_profile(FILE *input, struct allowance *allowance, struct error *error) {
    struct buffer bytes = {0};
    while (!feof(input) && !ferror(input) && bytes.count < SIZE_LIMIT) {
        vec_reserve(&bytes, bytes.count + MIB);
        bytes.count += fread(bytes.items + bytes.count, 1, MIB, input);
    }
    Pprof__Profile *profile = NULL;
    if (ferror(input))
        error_fill(error, errno, false, "cannot read it");
    else if (!feof(input))
        error_fill(error, 0, false, "the pprof profile is larger than 1 GB");
    else
        profile = unpack(&bytes, allowance, error);
    vec_free(&bytes);
    return profile;
}

static bool check_profile(const Pprof__Profile *profile, struct error *error) {
    if (!profile->n_texts || !profile->n_sample_types || profile->n_sample_types > TYPE_LIMIT)
        return error_set(error,
                         "the pprof profile is damaged or cut short: it has %zu strings and "
                         "%zu sample types",
                         profile->n_texts, profile->n_sample_types);
    for (size_t i = 0; i < profile->n_functions; i++)
        if ((uint64_t)profile->functions[i]->name_text >= profile->n_texts)
            return error_set(error, "the pprof profile is damaged or cut short: names are missing");
    for (size_t i = 0; i < profile->n_samples; i++) {
        const Pprof__Sample *sample = profile->samples[i];
        if (sample->n_values != profile->n_sample_types)
            return error_set(error, "sample %zu has %zu values for %zu sample types", i + 1,
                             sample->n_values, profile->n_sample_types);
        for (size_t column = 0; column < sample->n_values; column++)
            if (sample->values[column] < 0)
                return error_set(error,
                                 "sample %zu is negative, as in a difference of profiles: "
                                 "give the two originals to 'perch diff'",
                                 i + 1);
    }
    return true;
}

static bool is_one_of(const char *key, const char *first, const char *second) {
    return text_equal(key, first) || text_equal(key, second);
}

static void read_label(const Pprof__Profile *profile, const Pprof__Label *label,
                       struct profile_thread *thread, struct profile_sample *sample) {
    const char *key = pprof_text(profile, label->key_text),
               *text = pprof_text(profile, label->value_text);
    uint64_t number;
    if (!text_to_u64(text, &number))
        number = (uint64_t)label->number;
    if (is_one_of(key, "pid", "process_id"))
        thread->pid = (uint32_t)number;
    else if (is_one_of(key, "tid", "thread_id"))
        thread->tid = (uint32_t)number;
    else if (is_one_of(key, "thread", "thread_name") ||
             is_one_of(key, "thread_comm", "thread name"))
        thread->name = text;
    else if (is_one_of(key, "process", "comm"))
        thread->process_name = text;
    for (int state = 0; text_equal(key, "state") && state < STATE_COUNT; state++)
        if (text_equal(text, thread_state_name(state)))
            sample->state = state;
}

static const char *main_program(const Pprof__Profile *profile) {
    return profile->n_mappings ? pprof_text(profile, profile->mappings[0]->path_text) : "";
}

static bool add_sample(struct pprof_stacks *stacks, const pprof_event_vec *events,
                       const Pprof__Sample *from, struct error *error) {
    const Pprof__Profile *profile = stacks->profile;
    struct profile_sample sample = {.cpu = NO_CPU};
    struct profile_thread thread = {.process_name = path_basename(main_program(profile))};
    for (size_t i = 0; i < from->n_labels; i++)
        read_label(profile, from->labels[i], &thread, &sample);
    if (!thread.name)
        thread.name = thread.process_name;
    allowance_take(stacks->allowance, strlen(thread.name) + strlen(thread.process_name));
    sample.thread = writer_thread(stacks->writer, &thread);
    if (!pprof_stacks_add(stacks, from, &sample, error))
        return false;
    vec_each (event, events) {
        sample.event = (uint32_t)(event - events->items);
        sample.observations = pprof_observations(profile, event, from);
        if (__builtin_mul_overflow(from->values[event->column], event->scale, &sample.weight))
            return error_set(error, "a sample's value is too large");
        if (sample.weight)
            writer_add_sample(stacks->writer, &sample);
    }
    return true;
}

static bool write_profile(const Pprof__Profile *profile, struct allowance *allowance, FILE *output,
                          struct error *error) {
    struct writer *writer = writer_new(output, 0, (uint64_t)MAX_OF(profile->time_nanos, 0));
    writer_set_property(writer, PROPERTY_SAMPLER, "pprof");
    writer_set_property(writer, PROPERTY_COMMAND, main_program(profile));
    struct pprof_stacks stacks = pprof_stacks_begin(profile, writer, allowance);
    pprof_event_vec events = {0};
    pprof_add_events(profile, stacks.has_kernel ? 0 : EVENT_USER_ONLY, writer, &events);
    bool written = true;
    for (size_t i = 0; written && i < profile->n_samples; i++)
        written = add_sample(&stacks, &events, profile->samples[i], error);
    written = written && writer_finish(writer, 0, error);
    vec_free(&events);
    pprof_stacks_free(&stacks);
    writer_free(writer);
    return written;
}

static bool import_pprof(FILE *input, const struct import_options *options, FILE *output,
                         struct error *error) {
    Pprof__Profile *profile = read_profile(input, options->allowance, error);
    if (!profile)
        return false;
    bool written =
        check_profile(profile, error) && write_profile(profile, options->allowance, output, error);
    pprof__profile__free_unpacked(profile, NULL);
    return written;
}

const struct importer pprof_importer = {has_pprof_shape, import_pprof};
