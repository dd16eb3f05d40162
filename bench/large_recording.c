/* Writes a made-up recording: large_recording FILE SAMPLES STACKS. Each stack leaves an earlier one
 * at a random depth and goes on for some frames of its own, as the stacks of a large program do. */
#include "base/text.h"
#include "base/units.h"
#include "profile/writer.h"

enum { FUNCTIONS = 10000, FRAMES = 50000, THREADS = 8, MOST_OWN_FRAMES = 15 };

static uint32_t random_below(uint64_t *state, uint64_t limit) {
    *state = *state * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)((*state >> 33) % limit);
}

static void define_code(struct writer *writer) {
    writer_add_object(writer, &(struct profile_object){.name = "large"});
    for (uint32_t frame = 0; frame < FRAMES; frame++) {
        uint32_t number = frame % FUNCTIONS;
        char *name = xasprintf(
            "void large::Part%u<std::vector<int, std::allocator<int> > >::run(int)", number);
        struct profile_location location = {{name, .start = number + 1}, "/src/large.cpp", frame};
        writer_name_frame(writer, writer_frame(writer, 0, frame, NULL), &location, 1);
        free(name);
    }
}

static uint32_t *define_stacks(struct writer *writer, uint64_t count, uint64_t *state) {
    uint32_t *leaves = xcalloc(count, sizeof *leaves), newest = 0;
    for (uint64_t i = 0; i < count; i++) {
        uint32_t stack = random_below(state, newest + 1);
        for (uint32_t own = 1 + random_below(state, MOST_OWN_FRAMES); own; own--)
            stack = writer_stack(writer, stack, random_below(state, FRAMES));
        newest = MAX_OF(newest, stack);
        leaves[i] = stack;
    }
    return leaves;
}

static bool write_recording(struct writer *writer, uint64_t samples, uint64_t stacks) {
    uint64_t state = 1;
    writer_add_event(writer,
                     &(struct profile_event){"cpu-clock", UNIT_NANOSECONDS, 0, MILLISECOND, 1000});
    for (uint32_t tid = 1; tid <= THREADS; tid++)
        writer_thread(writer, &(struct profile_thread){1, tid, 1, "worker", "large"});
    define_code(writer);
    uint32_t *leaves = define_stacks(writer, stacks, &state);
    for (uint64_t i = 0; i < samples; i++) {
        uint32_t stack = random_below(&state, stacks);
        writer_add_sample(writer, &(struct profile_sample){.thread = stack % THREADS,
                                                           .stack = leaves[stack],
                                                           .time = SECOND + i * MILLISECOND,
                                                           .weight = MILLISECOND,
                                                           .observations = 1});
    }
    free(leaves);
    return writer_finish(writer, SECOND + samples * MILLISECOND, NULL);
}

int main(int argc, char **argv) {
    uint64_t samples, stacks;
    if (argc != 4 || !text_to_u64(argv[2], &samples) || !text_to_u64(argv[3], &stacks) || !stacks)
        return 2;
    FILE *file = fopen(argv[1], "wb");
    if (!file)
        return 1;
    struct writer *writer = writer_new(file, SECOND, 0);
    bool written = write_recording(writer, samples, stacks);
    writer_free(writer);
    return fclose(file) == 0 && written ? 0 : 1;
}
