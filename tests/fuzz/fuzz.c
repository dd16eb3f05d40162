#include "fuzz.h"

#include "object/binary_cache.h"
#include "os/file.h"

#include <sanitizer/lsan_interface.h>
#include <unistd.h>

/* A path or a build ID in an input must not lead to the network, nor to the user's caches. */
int LLVMFuzzerInitialize(int *argc, char ***argv) {
    unsetenv("DEBUGINFOD_URLS");
    setenv("PERF_BUILDID_DIR", "/dev/null", true);
    setenv(CACHE_SIZE_VARIABLE, "0", true);
    return 0;
}

/* These lose a little of what they have read from damaged input. */
const char *__lsan_default_suppressions(void) { // NOLINT(*-reserved-identifier)
    return "leak:libelf.so\nleak:libtraceevent.so";
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz(cursor_over(data, size));
    return 0;
}

/* Standard error may be closed; the sanitizer's is not. */
void fuzz_fail(const char *condition, const char *file, int line) {
    __sanitizer_report_error_summary(xasprintf("%s:%d: untrue: %s", file, line, condition));
    abort();
}

struct cursor fuzz_next_part(struct cursor *input) {
    const size_t size = strlen(PART_SEPARATOR);
    const uint8_t *end =
        input->left ? memmem(input->next, input->left, PART_SEPARATOR, size) : NULL;
    struct cursor part = cursor_take(input, end ? (size_t)(end - input->next) : input->left);
    if (end)
        cursor_bytes(input, size);
    return part;
}

void fuzz_append(int fd, struct cursor contents) {
    check(!contents.left || write(fd, contents.next, contents.left) == (ssize_t)contents.left);
}

FILE *fuzz_file(struct cursor contents) {
    FILE *file = file_open_scratch(NULL);
    check(file);
    fuzz_append(fileno(file), contents);
    check(file_seek(file, 0));
    return file;
}

int fuzz_descriptor(struct cursor contents) {
    FILE *file = fuzz_file(contents);
    int fd = dup(fileno(file));
    fclose(file);
    check(fd >= 0 && lseek(fd, 0, SEEK_END) >= 0);
    return fd;
}

struct fuzz_path fuzz_path_of(FILE *file) {
    struct fuzz_path path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", fileno(file));
    return path;
}

void fuzz_touch(const char *text) {
    check(text);
    volatile size_t size = strlen(text);
    (void)size;
}

struct sample_check {
    const struct profile *profile;
    uint64_t count;
};

static void check_sample(void *context, const struct profile_sample *sample) {
    struct sample_check *state = context;
    const struct profile *profile = state->profile;
    check(sample->event < profile->events.count && sample->thread < profile->threads.count);
    check(sample->stack < profile->stacks.count && sample->observations > 0);
    check(sample->state < STATE_COUNT && sample->mode < MODE_COUNT);
    state->count++;
}

uint64_t fuzz_check_profile(struct profile *profile) {
    vec_each (frame, &profile->frames) {
        check(frame->object < profile->objects.count && frame->place_count > 0);
        for (uint32_t i = 0; i < frame->place_count; i++)
            check(frame->places[i].function < profile->functions.count && frame->places[i].file);
    }
    for (size_t id = 1; id < profile->stacks.count; id++) {
        const struct profile_stack *stack = &profile->stacks.items[id];
        check(stack->callers < id && stack->frame < profile->frames.count);
        check(stack->depth == profile->stacks.items[stack->callers].depth + 1);
    }
    struct sample_check state = {profile};
    profile_scan(profile, check_sample, &state);
    return state.count;
}

/* A source that is cut short gives a recording without an end, but never a damaged one. */
static void check_recording(FILE *file) {
    struct profile *profile = profile_new();
    check(profile_add(profile, file, "it", NULL));
    fuzz_check_profile(profile);
    vec_each (line, &profile->damage)
        check(strstr(*line, "cut short"));
    profile_free(profile);
}

void fuzz_import(const struct importer *importer, struct cursor input, const char *image) {
    importer->recognises(cursor_over(input.next, MIN_OF(input.left, (size_t)IMPORT_HEAD_SIZE)));
    FILE *source = fuzz_file(input), *output = fuzz_file((struct cursor){0});
    struct error error = {0};
    struct allowance allowance = allowance_for(input.left);
    if (importer->run(source, &(struct import_options){image, &allowance}, output, &error)) {
        check_recording(output);
    } else {
        check(*error.message);
        fclose(output);
    }
    fclose(source);
}
