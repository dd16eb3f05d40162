/* Walks each state that tests/programs/windows/single_step.c wrote to standard input. Arguments are
 * pairs of a PE file and its base. Each line of output has the verdict, the image and the function.
 */
#include "../programs/windows/single_step.h"
#include "base/text.h"
#include "object/debug_file.h"
#include "object/pe/file.h"
#include "object/symbolizer.h"
#include "unwind/code.h"
#include "unwind/walk.h"

#include <inttypes.h>
#include <stdio.h>

enum { IMAGE_LIMIT = 8 };

struct image {
    struct code code;
    struct code_range range;
    struct binary *binary;
    struct symbolizer *symbolizer;
};

struct process {
    struct code_finder finder;
    struct image images[IMAGE_LIMIT];
};

static struct image *image_of(struct code *code) {
    return CONTAINER_OF(code, struct image, code);
}

static const struct code_range *find(struct code_finder *finder, uint64_t address) {
    struct image *images = CONTAINER_OF(finder, struct process, finder)->images;
    for (size_t i = 0; i < IMAGE_LIMIT; i++)
        if (address >= images[i].range.start && address < images[i].range.end)
            return &images[i].range;
    return NULL;
}

static bool read_code(struct code_finder *finder, uint64_t address, void *bytes, size_t size) {
    const struct code_range *range = find(finder, address);
    return range && binary_read(image_of(range->code)->binary, address - range->bias, bytes, size);
}

static bool open_image(struct image *image, const char *path, uint64_t base) {
    struct pe_file file;
    image->binary = debug_file_open_path(path);
    if (!image->binary || !pe_file_open(&file, image->binary))
        return false;
    image->range = (struct code_range){base, base + file.headers.stamp.image_size, base,
                                       &image->code, binary_stepper_new(image->binary)};
    image->symbolizer = symbolizer_new(image->binary);
    pe_file_close(&file);
    return true;
}

static void close_image(struct image *image) {
    if (image->range.stepper)
        image->range.stepper->free(image->range.stepper);
    symbolizer_free(image->symbolizer);
    binary_free(image->binary);
}

static bool has_true_callers(const struct walk *walk, const struct step_record *step) {
    if (step->depth >= walk->frames.count || step->depth > STEP_DEPTH_LIMIT)
        return false;
    for (size_t i = 0; i < step->depth; i++) {
        struct walk_frame frame = walk->frames.items[step->depth - i];
        if (image_of(frame.code)->range.bias + frame.offset + 1 != step->returns[i])
            return false;
    }
    return true;
}

static void judge(struct walk *walk, const struct step_record *step) {
    struct registers registers = {ARCH_X86_64, .pc = step->pc};
    for (unsigned i = 0; i < COUNT_OF(step->registers); i++)
        registers_set(&registers, i, step->registers[i]);
    enum truncation truncation = walk_run(walk, &registers);
    fputs(truncation                     ? truncation_key(truncation)
          : has_true_callers(walk, step) ? "right"
                                         : "wrong",
          stdout);
    if (walk->frames.count) {
        struct walk_frame leaf = walk->frames.items[0];
        struct image *image = image_of(leaf.code);
        struct profile_function function = {"?"};
        symbolizer_function(image->symbolizer, leaf.offset, &function);
        printf(" %s %s %" PRIx64, path_basename(binary_path(image->binary)), function.name,
               leaf.offset);
    }
    putchar('\n');
}

int main(int argc, char **argv) {
    struct process process = {{find, read_code}};
    bool is_open = argc <= 2 * IMAGE_LIMIT;
    for (int i = 1; is_open && i + 1 < argc; i += 2)
        is_open = open_image(&process.images[i / 2], argv[i], strtoull(argv[i + 1], NULL, 16));
    struct walk walk = {&process.finder};
    struct buffer stack = {0};
    for (struct step_record step; is_open && fread(&step, sizeof step, 1, stdin) == 1;) {
        vec_resize(&stack, step.stack_size);
        walk.stack = (struct stack_copy){stack.items, step.registers[X86_64_RSP],
                                         fread(stack.items, 1, stack.count, stdin)};
        judge(&walk, &step);
    }
    vec_free(&stack);
    walk_free(&walk);
    for (size_t i = 0; i < IMAGE_LIMIT; i++)
        close_image(&process.images[i]);
    return !is_open;
}
