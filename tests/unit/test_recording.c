#include "os/file.h"
#include "profile/chunk.h"
#include "profile/profile.h"
#include "profile/writer.h"
#include "unit.h"

enum { PERIOD = 1000, START = 5000000 };

typedef VEC(struct profile_sample) sample_vec;

static void collect(void *context, const struct profile_sample *sample) {
    struct profile_sample copy = *sample;
    for (size_t i = 0; i < sample->payload_size; i++)
        assert_int_equal(sample->payload[i], i % 2);
    vec_push((sample_vec *)context, copy);
}

static void define_world(struct writer *writer) {
    writer_add_event(writer, &(struct profile_event){"cpu-clock", UNIT_NANOSECONDS, 0, PERIOD});
    writer_add_event(writer, &(struct profile_event){"faults"});
    writer_thread(writer, &(struct profile_thread){7, 7, 99, "main", "main"});
    writer_thread(writer, &(struct profile_thread){7, 8, 99, "worker", "main"});
    writer_add_object(writer, &(struct profile_object){.name = "a.out"});
}

/* The offsets of a stack's frames are the digits of a number, which `stack` holds in `written`. */
static void write_random_samples(struct writer *writer, uint64_t *seed, int count,
                                 sample_vec *written) {
    static const uint8_t payload[] = {0, 1, 0, 1};
    for (int i = 0; i < count; i++) {
        uint32_t digits = (uint32_t)(next_random(seed) % 5000), stack = 0;
        for (uint32_t rest = digits; rest; rest /= 10)
            stack = writer_stack(writer, stack, writer_frame(writer, 0, rest % 10, NULL));
        struct profile_sample sample = {
            .event = next_random(seed) % 2,
            .thread = next_random(seed) % 2,
            .stack = stack,
            .state = next_random(seed) % STATE_COUNT,
            .mode = next_random(seed) % MODE_COUNT,
            .cpu = (int32_t)(next_random(seed) % 4) - 1,
            .time = next_random(seed) >> next_random(seed) % 64,
            .weight = next_random(seed) % 3 * PERIOD,
            .observations = 1 + next_random(seed) % 2,
            .exact = next_random(seed) % 2,
            .payload = payload,
            .payload_size = next_random(seed) % 5,
        };
        writer_add_sample(writer, &sample);
        sample.stack = digits;
        vec_push(written, sample);
    }
}

static uint32_t digits_of(const struct profile *profile, uint32_t stack) {
    uint32_t digits = 0;
    for (; stack; stack = profile->stacks.items[stack].callers)
        digits = digits * 10 +
                 (uint32_t)profile->frames.items[profile->stacks.items[stack].frame].offset;
    return digits;
}

static struct buffer take_bytes(FILE *file) {
    struct buffer bytes = {0};
    rewind(file);
    for (int byte; (byte = fgetc(file)) != EOF;)
        vec_push(&bytes, (uint8_t)byte);
    fclose(file);
    return bytes;
}

static struct buffer make_recording(int samples_per_flush, sample_vec *written) {
    FILE *file = file_open_scratch(NULL);
    struct writer *writer = writer_new(file, START, 0);
    uint64_t seed = 2;
    for (int segment = 0; segment < 2; segment++) {
        if (segment)
            writer_begin_segment(writer, START + 10, 0);
        define_world(writer);
        for (int flush = 0; flush < 2; flush++) {
            write_random_samples(writer, &seed, samples_per_flush, written);
            writer_add_tally(writer, 0, TALLY_LOST, 3);
            assert_true(writer_flush(writer, 0, NULL));
        }
    }
    assert_true(writer_finish(writer, START + 20, NULL));
    writer_free(writer);
    return take_bytes(file);
}

static struct profile *open_bytes(const uint8_t *bytes, size_t size, struct error *error) {
    FILE *file = file_open_scratch(NULL);
    fwrite(bytes, 1, size, file);
    struct profile *profile = profile_new();
    if (profile_add(profile, file, "test", error))
        return profile;
    profile_free(profile);
    return NULL;
}

/* Checks that the profile's samples are the first of `written`, and gives their number. */
static size_t check_prefix(struct profile *profile, const sample_vec *written) {
    sample_vec read = {0};
    profile_scan(profile, collect, &read);
    require(read.count <= written->count);
    for (size_t i = 0; i < read.count; i++) {
        const struct profile_sample *got = &read.items[i], *want = &written->items[i];
        assert_int_equal(digits_of(profile, got->stack), want->stack);
        assert_int_equal(profile->threads.items[got->thread].tid, 7 + want->thread);
        assert_true(got->event == want->event && got->state == want->state &&
                    got->mode == want->mode);
        assert_true(got->cpu == want->cpu && got->time == want->time &&
                    got->weight == want->weight);
        assert_true(got->observations == want->observations && got->exact == want->exact);
        assert_int_equal(got->payload_size, want->payload_size);
    }
    size_t count = read.count;
    vec_free(&read);
    return count;
}

static void what_is_written_is_read(void **state) {
    sample_vec written = {0};
    struct buffer bytes = make_recording(70000, &written);
    struct profile *profile = open_bytes(bytes.items, bytes.count, NULL);
    require(profile);
    assert_int_equal(check_prefix(profile, &written), written.count);
    assert_int_equal(profile->damage.count, 0);
    assert_int_equal(profile->events.count, 2);
    assert_int_equal(profile->events.items[0].tallies[TALLY_LOST], 12);
    assert_int_equal(profile->end - profile->start, 20);
    profile_free(profile);
    vec_free(&bytes);
    vec_free(&written);
}

static size_t check_damaged(const uint8_t *bytes, size_t size, const sample_vec *written) {
    struct error error = {0};
    struct profile *profile = open_bytes(bytes, size, &error);
    size_t count = profile ? check_prefix(profile, written) : 0;
    assert_true(profile ? profile->damage.count == 1 : strlen(error.message) > 0);
    profile_free(profile);
    return count;
}

static void a_cut_or_a_flip_at_any_byte_is_noticed_and_keeps_what_came_before(void **state) {
    sample_vec written = {0};
    struct buffer bytes = make_recording(5, &written);
    size_t kept = 0;
    for (size_t at = 0; at < bytes.count; at++) {
        size_t kept_by_cut = check_damaged(bytes.items, at, &written);
        assert_true(kept_by_cut >= kept);
        kept = kept_by_cut;
        bytes.items[at] ^= 1 << at % 8;
        assert_int_equal(check_damaged(bytes.items, bytes.count, &written), kept);
        bytes.items[at] ^= 1 << at % 8;
    }
    assert_int_equal(kept, written.count);
    vec_free(&bytes);
    vec_free(&written);
}

/* As a bad disk, a bad copy or a text-mode transfer leaves a file. */
static void lost_added_and_zeroed_bytes_anywhere_are_noticed(void **state) {
    sample_vec written = {0};
    struct buffer bytes = make_recording(5, &written), changed = {0};
    for (size_t at = 0; at < bytes.count; at++) {
        size_t kept = check_damaged(bytes.items, at, &written);
        for (int how = 0; how < 3; how++) {
            changed.count = 0;
            buffer_append(&changed, bytes.items, bytes.count);
            if (how == 0)
                vec_remove(&changed, at, 1);
            else if (how == 1)
                vec_insert(&changed, at, (uint8_t)~bytes.items[at]);
            else
                memset(changed.items + at, 0, MIN_OF(64U, bytes.count - at));
            assert_true(check_damaged(changed.items, changed.count, &written) >= kept);
        }
    }
    vec_free(&changed);
    vec_free(&bytes);
    vec_free(&written);
}

static void chunks_of_a_later_version_are_skipped(void **state) {
    sample_vec written = {0};
    struct buffer bytes = make_recording(5, &written), extended = {0}, body = {0};
    struct chunk_encoder *encoder = chunk_encoder_new(COMPRESS_SMALL);
    buffer_append_text(&body, "from the future");
    buffer_append(&extended, bytes.items, FILE_HEADER_SIZE);
    chunk_encode(encoder, CHUNK_TYPE('N', 'E', 'X', 'T'), &body, &(u64_vec){0}, &extended);
    buffer_append(&extended, bytes.items + FILE_HEADER_SIZE, bytes.count - FILE_HEADER_SIZE);
    chunk_encode(encoder, CHUNK_TYPE('L', 'A', 'S', 'T'), &body, &(u64_vec){0}, &extended);
    struct profile *profile = open_bytes(extended.items, extended.count, NULL);
    require(profile);
    assert_int_equal(check_prefix(profile, &written), written.count);
    assert_int_equal(profile->damage.count, 0);
    profile_free(profile);
    chunk_encoder_free(encoder);
    vec_free(&body);
    vec_free(&extended);
    vec_free(&bytes);
    vec_free(&written);
}

static void a_senseless_sample_ends_the_file_just_where_it_stands(void **state) {
    static const size_t places[] = {0, 1, SAMPLE_BATCH_LIMIT, 2 * SAMPLE_BATCH_LIMIT - 1};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        FILE *file = file_open_scratch(NULL);
        struct writer *writer = writer_new(file, START, 0);
        sample_vec written = {0};
        uint64_t seed = 3;
        define_world(writer);
        write_random_samples(writer, &seed, (int)places[i], &written);
        writer_add_sample(writer, &(struct profile_sample){.thread = 2});
        write_random_samples(writer, &seed, 10, &written);
        assert_true(writer_finish(writer, START, NULL));
        writer_free(writer);
        struct buffer bytes = take_bytes(file);
        assert_int_equal(check_damaged(bytes.items, bytes.count, &written), places[i]);
        vec_free(&bytes);
        vec_free(&written);
    }
}

static const char *name_of(const struct profile *profile, uint32_t frame, uint32_t place) {
    return profile->functions.items[profile->frames.items[frame].places[place].function].name;
}

static void names_are_bound_late_and_the_last_one_holds(void **state) {
    FILE *file = file_open_scratch(NULL);
    struct writer *writer = writer_new(file, 0, 0);
    define_world(writer);
    uint32_t named = writer_frame(writer, 0, 0x10, NULL),
             bare = writer_frame(writer, 0, 0x2f, NULL);
    uint32_t cut = writer_stack(writer, writer_stack_root(writer, TRUNCATION_STACK_GAP), named);
    writer_name_frame(writer, named, &(struct profile_location){{"outer"}}, 1);
    writer_flush(writer, 0, NULL);
    const struct profile_location chain[] = {{{"inner"}, "a.h", 3}, {{"outer"}, "a.c", 40}};
    writer_name_frame(writer, named, chain, 2);
    writer_finish(writer, 0, NULL);
    writer_free(writer);

    struct profile *profile = profile_new();
    assert_true(profile_add(profile, file, "test", NULL));
    assert_string_equal(name_of(profile, named, 0), "inner");
    assert_string_equal(name_of(profile, named, 1), "outer");
    assert_int_equal(profile->frames.items[named].places[1].line, 40);
    assert_string_equal(name_of(profile, bare, 0), "a.out+0x2f");
    const struct profile_stack *stack = &profile->stacks.items[cut];
    assert_int_equal(stack->truncation, TRUNCATION_STACK_GAP);
    assert_string_equal(name_of(profile, profile->stacks.items[stack->callers].frame, 0),
                        "[truncated]");
    profile_free(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_written_is_read),
        cmocka_unit_test(a_cut_or_a_flip_at_any_byte_is_noticed_and_keeps_what_came_before),
        cmocka_unit_test(lost_added_and_zeroed_bytes_anywhere_are_noticed),
        cmocka_unit_test(chunks_of_a_later_version_are_skipped),
        cmocka_unit_test(a_senseless_sample_ends_the_file_just_where_it_stands),
        cmocka_unit_test(names_are_bound_late_and_the_last_one_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
