/* Names that are kept from one segment to the next must be the ones that the code would give. */
#include "os/file.h"
#include "profile/profile.h"
#include "recorder/catalog.h"
#include "recorder/name_memo.h"
#include "unit.h"

enum { LEAF = 1 << 20, DEEPEST = 3 };

static const char *const words[] = {"alpha", "beta", "gamma", "delta", "epsilon"};

struct subject {
    struct code code;
    struct name_memo memo;
    struct profile_location locations[DEEPEST];
    size_t questions;
    struct catalog catalog;
    struct stack_memo last_stack;
    FILE *file;
};

/* Different offsets share functions, and the outer parts of their chains. */
static size_t locate(uint64_t offset, struct profile_location locations[DEEPEST]) {
    size_t count = 1 + offset % DEEPEST;
    for (size_t i = 0; i < count; i++) {
        uint64_t place = offset >> 2 * i;
        locations[i] = (struct profile_location){
            {words[place % COUNT_OF(words)], ""}, words[place % 2], (uint32_t)place % 7};
    }
    return count;
}

static size_t name(struct code *code, uint64_t offset, const struct profile_location **locations) {
    struct subject *subject = CONTAINER_OF(code, struct subject, code);
    subject->questions++;
    *locations = subject->locations;
    return locate(offset, subject->locations);
}

static void begin(struct subject *subject) {
    *subject = (struct subject){{{.name = "a.out"}, name, .names = &subject->memo},
                                .file = file_open_scratch(NULL)};
    subject->catalog = (struct catalog){writer_new(subject->file, 1, 0), 1};
}

static void next_segment(struct subject *subject) {
    writer_begin_segment(subject->catalog.writer, ++subject->catalog.segment, 0);
}

static void meet_caller(struct subject *subject, uint64_t offset) {
    const struct walk_frame frames[] = {{&subject->code, LEAF}, {&subject->code, offset}};
    catalog_stack(&subject->catalog, &subject->last_stack, TRUNCATION_NONE,
                  (struct frame_list){frames, COUNT_OF(frames)}, (struct frame_list){0});
}

static struct profile *finish(struct subject *subject) {
    struct profile *profile = profile_new();
    assert_true(writer_finish(subject->catalog.writer, 0, NULL));
    rewind(subject->file);
    assert_true(profile_add(profile, subject->file, "test", NULL));
    writer_free(subject->catalog.writer);
    name_memo_free(&subject->memo);
    vec_free(&subject->last_stack.frames);
    return profile;
}

static void assert_named_as(const struct profile *profile, const struct profile_frame *frame,
                            uint64_t offset) {
    struct profile_location expected[DEEPEST];
    size_t count = locate(offset, expected);
    require(frame->place_count == count);
    for (size_t i = 0; i < count; i++) {
        const struct profile_place *place = &frame->places[i];
        assert_string_equal(profile->functions.items[place->function].name,
                            expected[i].function.name);
        assert_string_equal(place->file, expected[i].file);
        assert_int_equal(place->line, expected[i].line);
    }
}

/* Each segment meets them in another order, so an id from the one before would be wrong. */
static size_t questions_for(uint64_t callers, uint64_t segments) {
    struct subject subject;
    begin(&subject);
    for (uint64_t segment = 0; segment < segments; segment++) {
        for (uint64_t i = 0; i < callers; i++)
            meet_caller(&subject, (i + 17 * segment) % callers);
        next_segment(&subject);
    }
    struct profile *profile = finish(&subject);
    assert_int_equal(profile->frames.count, segments * (callers + 1));
    vec_each (frame, &profile->frames)
        assert_named_as(profile, frame, frame->offset);
    profile_free(profile);
    return subject.questions;
}

static void callers_are_named_once_for_all_segments(void **state) {
    assert_int_equal(questions_for(500, 4), 500 + 4);
}

static void names_stay_right_when_the_memo_overflows(void **state) {
    assert_true(questions_for(45000, 2) > 45000 + 2);
}

static void a_later_name_is_the_one_that_is_kept(void **state) {
    struct subject subject;
    struct profile_location better[DEEPEST];
    begin(&subject);
    meet_caller(&subject, 3);
    next_segment(&subject);
    catalog_name(&subject.catalog, &subject.code, 3, better, locate(11, better));
    meet_caller(&subject, 3);
    struct profile *profile = finish(&subject);
    require(profile->frames.count == 4);
    assert_named_as(profile, &profile->frames.items[0], 3);
    assert_named_as(profile, &profile->frames.items[2], 11);
    profile_free(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(callers_are_named_once_for_all_segments),
        cmocka_unit_test(names_stay_right_when_the_memo_overflows),
        cmocka_unit_test(a_later_name_is_the_one_that_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
