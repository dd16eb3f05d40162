/* Walks made-up stacks through made-up tables, for the rules that compilers seldom emit. */
#include "recorder/address_space.h"
#include "unit.h"
#include "unwind/cfi_general.h"

#include <dwarf.h>

enum { CODE = 0x1000, FUNCTION_SIZE = 0x100, STACK = 0x7000, WORDS = 32 };

/* Function n lies at CODE + n * FUNCTION_SIZE. */
enum function { ENTRY, PLAIN, FRAMED, FROM_RBX, SAVES_RBX, FUNCTION_COUNT };

struct world {
    struct code_finder finder;
    struct code_range range;
    struct walk walk;
    uint64_t stack[WORDS];
};

static uint64_t in(enum function function) {
    return CODE + function * FUNCTION_SIZE + 0x10;
}

static struct cfi_rule add_ops(struct cfi_row *row, enum cfi_how how, const struct cfi_op *ops,
                               uint16_t count) {
    memcpy(row->ops + row->op_count, ops, count * sizeof *ops);
    row->op_count += count;
    return (struct cfi_rule){how, (uint16_t)(row->op_count - count), count};
}

static struct cfi_rule saved_at(struct cfi_row *row, int64_t offset) {
    const struct cfi_op ops[] = {{DW_OP_call_frame_cfa},
                                 {DW_OP_plus_uconst, .number = (uint64_t)offset}};
    return add_ops(row, CFI_SAVED_AT, ops, 2);
}

static bool find_row(struct cfi_source *source, uint64_t address, uint32_t wanted,
                     struct cfi_row *row) {
    static const uint8_t bases[] = {X86_64_RSP, X86_64_RSP, X86_64_RBP, X86_64_RBX, X86_64_RSP};
    enum function function = (address - CODE) / FUNCTION_SIZE;
    *row = (struct cfi_row){0};
    row->cfa = add_ops(row, CFI_VALUE, &(struct cfi_op){DW_OP_bregx, 0, bases[function], 16}, 1);
    row->return_address = function == ENTRY ? (struct cfi_rule){CFI_UNDEFINED} : saved_at(row, -8);
    if (function == FRAMED || function == SAVES_RBX)
        row->registers[function == FRAMED ? X86_64_RBP : X86_64_RBX] = saved_at(row, -16);
    return true;
}

static void free_nothing(struct cfi_source *source) {
}

static const struct code_range *find_code(struct code_finder *finder, uint64_t address) {
    struct world *world = CONTAINER_OF(finder, struct world, finder);
    return address >= world->range.start && address < world->range.end ? &world->range : NULL;
}

static bool read_nothing(struct code_finder *finder, uint64_t address, void *bytes, size_t size) {
    return false;
}

static struct address_range no_function(struct cfi_source *source, uint64_t address) {
    return (struct address_range){0};
}

/* `expected` are the functions that the walk must find, leaf first, up to FUNCTION_COUNT. */
static enum truncation check_walk(struct world *world, size_t words, struct registers registers,
                                  const enum function *expected) {
    struct cfi_source source = {find_row, no_function, .free = free_nothing};
    world->finder = (struct code_finder){find_code, read_nothing};
    world->range = (struct code_range){CODE, CODE + FUNCTION_COUNT * FUNCTION_SIZE,
                                       .stepper = cfi_stepper_new(&source)};
    world->walk = (struct walk){
        &world->finder, {(const uint8_t *)world->stack, STACK, words * 8, TRUNCATION_STACK_GAP}};
    registers.arch = ARCH_X86_64;
    registers_set(&registers, X86_64_RSP, STACK);
    enum truncation truncation = walk_run(&world->walk, &registers);
    size_t count = 0;
    for (; expected && expected[count] != FUNCTION_COUNT; count++) {
        require(count < world->walk.frames.count);
        assert_int_equal(world->walk.frames.items[count].offset, in(expected[count]) - (count > 0));
    }
    assert_true(!expected || count == world->walk.frames.count);
    walk_free(&world->walk);
    world->range.stepper->free(world->range.stepper);
    return truncation;
}

#define FRAMES(...) ((const enum function[]){__VA_ARGS__, FUNCTION_COUNT})

static void a_copy_that_ends_early_never_looks_whole(void **state) {
    struct world world = {.stack = {0, in(FRAMED), 0, 0, 0, in(ENTRY)}};
    struct registers registers = {.pc = in(PLAIN)};
    registers_set(&registers, X86_64_RBP, STACK + 4 * 8);
    assert_int_equal(check_walk(&world, 6, registers, FRAMES(PLAIN, FRAMED, ENTRY)),
                     TRUNCATION_NONE);
    assert_int_equal(check_walk(&world, 5, registers, FRAMES(PLAIN, FRAMED)), TRUNCATION_STACK_GAP);
    assert_int_equal(check_walk(&world, 0, registers, FRAMES(PLAIN)), TRUNCATION_STACK_GAP);
}

static void a_register_that_a_callee_saved_is_brought_back(void **state) {
    struct world world = {.stack = {STACK + 8 * 8, in(FROM_RBX), [9] = in(ENTRY)}};
    struct registers registers = {.pc = in(SAVES_RBX)};
    registers_set(&registers, X86_64_RBX, 0xdead);
    assert_int_equal(check_walk(&world, WORDS, registers, FRAMES(SAVES_RBX, FROM_RBX, ENTRY)),
                     TRUNCATION_NONE);
}

static void a_register_that_is_not_known_is_not_guessed(void **state) {
    struct world world = {.stack = {0, in(FROM_RBX), 0, in(ENTRY)}};
    assert_int_equal(
        check_walk(&world, WORDS, (struct registers){.pc = in(PLAIN)}, FRAMES(PLAIN, FROM_RBX)),
        TRUNCATION_UNKNOWN_REGISTER);
}

static void a_frame_that_points_at_itself_ends(void **state) {
    struct world world = {.stack = {STACK, in(FRAMED)}};
    struct registers registers = {.pc = in(FRAMED)};
    registers_set(&registers, X86_64_RBP, STACK);
    assert_int_equal(check_walk(&world, WORDS, registers, FRAMES(FRAMED, FRAMED)),
                     TRUNCATION_BAD_FRAME);
}

static void any_stack_bytes_end_the_walk_within_the_copy(void **state) {
    uint64_t seed = 3;
    for (int round = 0; round < 3000; round++) {
        struct world world;
        for (size_t i = 0; i < WORDS; i++)
            world.stack[i] = next_random(&seed) % 2
                                 ? in(1 + next_random(&seed) % (FUNCTION_COUNT - 1))
                                 : STACK + next_random(&seed) % WORDS * 8;
        struct registers registers = {.pc = in(PLAIN)};
        registers_set(&registers, X86_64_RBP, world.stack[0]);
        registers_set(&registers, X86_64_RBX, world.stack[2]);
        enum truncation truncation = check_walk(&world, WORDS, registers, NULL);
        assert_int_not_equal(truncation, TRUNCATION_NONE);
        assert_int_not_equal(truncation, TRUNCATION_TOO_DEEP);
    }
}

static enum truncation evaluate(const struct cfi_op *ops, uint16_t count, uint64_t pc,
                                uint64_t *result) {
    struct walk walk = {.machine = &machine_x86_64, .registers = {.pc = pc}};
    registers_set(&walk.registers, X86_64_RSP, STACK);
    struct cfi_row row = {0};
    return cfi_evaluate(&walk, &row, add_ops(&row, CFI_VALUE, ops, count), 0, result);
}

static void the_expression_of_a_lazy_stub_follows_its_push(void **state) {
    const struct cfi_op ops[] = {{DW_OP_breg7, .number = 8},
                                 {DW_OP_breg16},
                                 {DW_OP_lit15},
                                 {DW_OP_and},
                                 {DW_OP_lit11},
                                 {DW_OP_ge},
                                 {DW_OP_lit3},
                                 {DW_OP_shl},
                                 {DW_OP_plus}};
    uint64_t cfa;
    assert_int_equal(evaluate(ops, COUNT_OF(ops), 0x1026, &cfa), TRUNCATION_NONE);
    assert_int_equal(cfa, STACK + 8);
    assert_int_equal(evaluate(ops, COUNT_OF(ops), 0x102b, &cfa), TRUNCATION_NONE);
    assert_int_equal(cfa, STACK + 16);
}

static void hostile_expressions_fail(void **state) {
    const struct cfi_op endless[] = {{DW_OP_skip, 0, (uint64_t)-3}}, empty_stack[] = {{DW_OP_plus}};
    const struct cfi_op by_zero[] = {{DW_OP_lit1}, {DW_OP_lit0}, {DW_OP_mod}};
    uint64_t result;
    assert_int_equal(evaluate(endless, 1, 0, &result), TRUNCATION_BAD_FRAME);
    assert_int_equal(evaluate(empty_stack, 1, 0, &result), TRUNCATION_BAD_FRAME);
    assert_int_equal(evaluate(by_zero, 3, 0, &result), TRUNCATION_BAD_FRAME);
}

static void the_latest_mapping_owns_each_address(void **state) {
    enum { SIZE = 64 };
    uint64_t owners[SIZE] = {0}, seed = 4;
    address_space space = {0};
    for (uint64_t owner = 1; owner < 2000; owner++) {
        uint64_t start = next_random(&seed) % SIZE, length = next_random(&seed) % 9;
        uint64_t end = MIN_OF(start + length, (uint64_t)SIZE);
        address_space_map(&space, (struct code_range){start, end, .bias = owner});
        for (uint64_t address = 0; address < SIZE; address++) {
            owners[address] = address >= start && address < end ? owner : owners[address];
            const struct code_range *range = address_space_find(&space, address);
            assert_int_equal(range ? range->bias : 0, owners[address]);
        }
    }
    vec_free(&space);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_copy_that_ends_early_never_looks_whole),
        cmocka_unit_test(a_register_that_a_callee_saved_is_brought_back),
        cmocka_unit_test(a_register_that_is_not_known_is_not_guessed),
        cmocka_unit_test(a_frame_that_points_at_itself_ends),
        cmocka_unit_test(any_stack_bytes_end_the_walk_within_the_copy),
        cmocka_unit_test(the_expression_of_a_lazy_stub_follows_its_push),
        cmocka_unit_test(hostile_expressions_fail),
        cmocka_unit_test(the_latest_mapping_owns_each_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
