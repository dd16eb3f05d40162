/* Random definitions come back from a recording as they were written, wherever the flushes fall.
 * The samples' own fields are in test_recording.c. */
#include "os/file.h"
#include "profile/profile.h"
#include "profile/writer.h"
#include "unit.h"

enum { SEEDS = 100, EACH = 12, MOST_PLACES = 4 };

struct world {
    uint64_t seed;
    struct arena arena;
    struct writer *writer;
    struct profile_event events[EACH];
    struct profile_thread threads[EACH];
    struct profile_object objects[EACH];
    struct profile_location places[EACH][MOST_PLACES];
    size_t place_counts[EACH];
    uint64_t offsets[EACH];
    uint32_t thread_ids[EACH], frame_ids[EACH];
    const char *value;
};

/* Of any magnitude, and often 0, which the format need not store. */
static uint64_t number(struct world *world) {
    unsigned shift = next_random(&world->seed) % 96;
    return shift < 64 ? next_random(&world->seed) >> shift : 0;
}

static const char *text(struct world *world) {
    size_t size = number(world) % 20;
    char *bytes = arena_alloc(&world->arena, size + 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)(1 + number(world) % 255);
    if (next_random(&world->seed) % 50 == 0)
        require(writer_flush(world->writer, 0, NULL));
    return bytes;
}

static void write_name(struct world *world, size_t i) {
    world->place_counts[i] = 1 + number(world) % MOST_PLACES;
    for (size_t j = 0; j < world->place_counts[i]; j++)
        world->places[i][j] = (struct profile_location){
            {text(world), text(world), number(world), number(world), (uint32_t)number(world)},
            text(world),
            (uint32_t)number(world)};
    writer_name_frame(world->writer, world->frame_ids[i], world->places[i], world->place_counts[i]);
}

static void write_one_of_each(struct world *world, uint32_t i) {
    struct writer *writer = world->writer;
    world->events[i] = (struct profile_event){
        text(world), number(world) % UNIT_LIMIT, i % 4, number(world), number(world), text(world)};
    writer_add_event(writer, &world->events[i]);
    for (int kind = 0; kind < TALLY_COUNT; kind++)
        writer_add_tally(writer, i, kind, world->events[i].tallies[kind] = number(world));
    world->threads[i] = (struct profile_thread){(uint32_t)number(world), (uint32_t)number(world),
                                                number(world), text(world), text(world)};
    world->thread_ids[i] = writer_thread(writer, &world->threads[i]);
    const char *code = text(world);
    world->objects[i] = (struct profile_object){
        i % CODE_KIND_LIMIT, i % ARCH_COUNT,        text(world),  text(world),
        text(world),         (const uint8_t *)code, strlen(code), *code ? number(world) : 0};
    uint32_t object = writer_add_object(writer, &world->objects[i]);
    world->frame_ids[i] = writer_frame(writer, object, world->offsets[i] = number(world), NULL);
    write_name(world, i);
    write_name(world, number(world) % (i + 1));
    writer_set_property(writer, "key", world->value = text(world));
}

#define assert_same(member) assert_int_equal(got->member, want->member)
#define assert_same_text(member) assert_string_equal(got->member, want->member)

static void check_event(const struct profile_event *got, const struct profile_event *want) {
    assert_same_text(name);
    assert_same_text(format);
    assert_same(unit);
    assert_same(flags);
    assert_same(period);
    assert_same(frequency);
    assert_memory_equal(got->tallies, want->tallies, sizeof got->tallies);
}

static void check_thread(const struct profile_thread *got, const struct profile_thread *want) {
    assert_same(pid);
    assert_same(tid);
    assert_same(process_start);
    assert_same_text(name);
    assert_same_text(process_name);
}

static void check_object(const struct profile_object *got, const struct profile_object *want) {
    assert_same(kind);
    assert_same(arch);
    assert_same_text(name);
    assert_same_text(path);
    assert_same_text(build_id);
    assert_same(code_size);
    assert_same(code_start);
    assert_memory_equal(got->code, want->code, want->code_size);
}

static void check_place(const struct profile *profile, struct profile_place place,
                        const struct profile_location *want) {
    const struct profile_location *got = &(struct profile_location){
        profile->functions.items[place.function], place.file, place.line};
    assert_same_text(function.name);
    assert_same_text(function.short_name);
    assert_same(function.start);
    assert_same(function.size);
    assert_same(function.flags);
    assert_same_text(file);
    assert_same(line);
}

static void check_one_of_each(const struct profile *profile, const struct world *world, size_t i) {
    check_event(&profile->events.items[i], &world->events[i]);
    check_thread(&profile->threads.items[world->thread_ids[i]], &world->threads[i]);
    const struct profile_frame *frame = &profile->frames.items[world->frame_ids[i]];
    check_object(&profile->objects.items[frame->object], &world->objects[i]);
    assert_int_equal(frame->offset, world->offsets[i]);
    require(frame->place_count == world->place_counts[i]);
    for (size_t j = 0; j < frame->place_count; j++)
        check_place(profile, frame->places[j], &world->places[i][j]);
}

static void every_definition_comes_back(void **state) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        FILE *file = file_open_scratch(NULL);
        struct world world = {seed, .writer = writer_new(file, 0, 0)};
        for (uint32_t i = 0; i < EACH; i++)
            write_one_of_each(&world, i);
        require(writer_finish(world.writer, 0, NULL));
        struct profile *profile = profile_new();
        require(profile_add(profile, file, "random", NULL) && !profile->damage.count);
        require(profile->events.count == EACH && profile->frames.count == EACH);
        for (size_t i = 0; i < EACH; i++)
            check_one_of_each(profile, &world, i);
        assert_string_equal(profile_property(profile, "key"), world.value);
        profile_free(profile);
        writer_free(world.writer);
        arena_free(&world.arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_definition_comes_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
