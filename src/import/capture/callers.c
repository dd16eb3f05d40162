#include "import/capture/callers.h"

#include "object/elf_cfi.h"
#include "unwind/cfi_general.h"

/* A Cortex-M handler returns to an address from here up. */
#define EXCEPTION_RETURN UINT64_C(0xffffff00)

static const struct code_range *find_code(struct code_finder *finder, uint64_t address) {
    struct callers *self = CONTAINER_OF(finder, struct callers, finder);
    return address < self->range.end ? &self->range : NULL;
}

static bool read_code(struct code_finder *finder, uint64_t address, void *bytes, size_t size) {
    return binary_read(CONTAINER_OF(finder, struct callers, finder)->image->binary, address, bytes,
                       size);
}

/* What lies above a task's function is the kernel's own affair, and often nothing. */
static bool is_root(struct callers *self, uint64_t address) {
    struct profile_function function;
    return image_function(self->image, address, &function) &&
           (function.start == self->root ||
            function.start == image_code_address(self->image, binary_entry(self->image->binary)));
}

/* Every return address must follow a call: in firmware, the tables of functions that the linker
 * discarded lie over real code at address 0. */
static enum step step(struct stepper *stepper, struct walk *walk, const struct code_range *range) {
    struct callers *self = CONTAINER_OF(stepper, struct callers, stepper);
    uint64_t address = walk_address(walk);
    struct cfi_row row;
    walk_emit(walk, NULL, address);
    if (is_root(self, address))
        return STEP_ROOT;
    if (!self->tables->row(self->tables, address, UINT32_MAX, &row))
        return walk_stop(walk, TRUNCATION_NO_UNWIND_INFO);
    enum step outcome = cfi_step_general(walk, &row);
    if (outcome != STEP_ON)
        return outcome;
    uint64_t pc = walk->registers.pc;
    if (!pc || pc >= EXCEPTION_RETURN)
        return STEP_ROOT;
    return walk->machine->call_before(walk, pc).is_call ? STEP_ON
                                                        : walk_stop(walk, TRUNCATION_BAD_FRAME);
}

void callers_begin(struct callers *callers, struct image *image, const struct capture *capture) {
    *callers = (struct callers){
        .walk.finder = &callers->finder,
        .image = image,
        .capture = capture,
        .tables = elf_cfi_new(image->binary),
        .finder = {find_code, read_code},
        .stepper = {step},
        .range = {.end = EXCEPTION_RETURN, .stepper = &callers->stepper},
    };
}

enum truncation callers_walk(struct callers *callers, const struct capture_place *place) {
    const struct capture *capture = callers->capture;
    struct registers registers = {callers->image->arch, .pc = place->frame_pc};
    const struct machine *machine = machine_for(registers.arch);
    if (machine) {
        registers_set(&registers, machine->sp, place->sp);
        if (place->fp)
            registers_set(&registers, machine->fp, place->fp);
        if (machine->link != NO_REGISTER)
            registers_set(&registers, machine->link, place->link);
    }
    callers->root = image_code_address(callers->image, capture->tasks[place->task].entry);
    callers->walk.stack = (struct stack_copy){
        place->word_count ? (const uint8_t *)(capture->words.items + place->first_word) : NULL,
        place->sp, place->word_count * 4,
        place->is_cut ? TRUNCATION_STACK_GAP : TRUNCATION_STACK_LIMIT};
    return walk_run(&callers->walk, &registers);
}

void callers_free(struct callers *callers) {
    if (callers->tables)
        callers->tables->free(callers->tables);
    walk_free(&callers->walk);
}
