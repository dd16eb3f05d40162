#include "runtime/hotspot/encoding.h"
#include "runtime/hotspot/tenure.h"
#include "unit.h"
#include "unwind/x86_lookahead.h"

#define BYTES(text) cursor_over(text, sizeof(text) - 1)

static void numbers_are_packed_in_two_ways(void **state) {
    struct cursor old = BYTES("\x05\xc0\x00\xc1\xc2\x03"), recent = BYTES("\x06\xc0\x01\xc2");
    assert_int_equal(packed_number(&old, 17), 5);
    assert_int_equal(packed_number(&old, 17), 192);
    assert_int_equal(packed_number(&old, 17), 193 + 194 * 64 + 3 * 64 * 64);
    assert_int_equal(packed_number(&recent, 21), 5);
    assert_int_equal(packed_number(&recent, 21), 191);
    packed_number(&recent, 21);
    assert_true(recent.failed);
}

static void lines_may_come_in_any_order(void **state) {
    /* Bytecode 0 is on line 40, 9 on 42, and then 4 on 41. */
    struct cursor table = BYTES("\xff\x00\x50\x4a\xff\x09\x01\x00");
    const uint32_t lines[] = {40, 40, 40, 40, 41, 41, 41, 41, 41, 42, 42};
    for (uint32_t index = 0; index < COUNT_OF(lines); index++)
        assert_int_equal(line_of_bytecode(table, 17, index), lines[index]);
    assert_int_equal(line_of_bytecode(BYTES("\xff\x00"), 17, 0), 0);
}

static void assert_class_name(struct cursor name, const char *expected) {
    struct buffer text = {0};
    append_class_name(&text, name);
    assert_string_equal(buffer_text(&text), expected);
    vec_free(&text);
}

static void class_names_are_as_in_source(void **state) {
    assert_class_name(BYTES("a/b/C$D"), "a.b.C$D");
    assert_class_name(BYTES("a/C$$Lambda+0x00007f0001"), "a.C$$Lambda");
    assert_class_name(BYTES("X\xed\xa0\xb5\xed\xb2\xb3"), "X\xf0\x9d\x92\xb3");
    assert_class_name(BYTES("X\xed\xa0"), "X\xed\xa0");
}

static bool covers(struct tenure *tenure, const struct turnover *turnover, uint64_t time) {
    struct moment moment = turnover_moment(turnover, time);
    return tenure_covers(tenure, &moment);
}

static void a_reading_holds_until_the_vm_could_have_freed_it(void **state) {
    struct turnover turnover = {.step = 2};
    const uint64_t readings[][2] = {{10, 4}, {20, 6}, {30, 7}, {40, 7}, {50, 8}};
    for (size_t i = 0; i < COUNT_OF(readings); i++)
        turnover_add(&turnover, readings[i][1], readings[i][0], readings[i][0]);
    struct tenure tenure = tenure_begin(30, 7);
    assert_false(covers(&tenure, &turnover, 15));
    assert_true(covers(&tenure, &turnover, 25));
    assert_false(covers(&tenure, &turnover, 45));
    /* To be on a stack again puts off the earliest end. */
    assert_true(covers(&tenure, &turnover, 35));
    assert_true(covers(&tenure, &turnover, 45));
    turnover_add(&turnover, 20, 60, 60);
    assert_false(covers(&tenure, &turnover, 55));
    tenure.until = 60;
    assert_true(covers(&tenure, &turnover, 55));
    turnover_free(&turnover);
}

static void instructions_have_their_lengths(void **state) {
    const struct cursor samples[] = {
        BYTES("\x89\x84\x24\x00\xc0\xfe\xff"),             /* mov [rsp-0x14000], eax */
        BYTES("\x49\xba\x01\x02\x03\x04\x05\x06\x07\x08"), /* mov r10, constant */
        BYTES("\x66\x81\x7d\x10\x34\x12"),                 /* cmp word [rbp+16], 0x1234 */
        BYTES("\xf0\x83\x44\x24\xc0\x00"),                 /* lock add [rsp-64], 0 */
        BYTES("\xf7\xc4\x0f\x00\x00\x00"),                 /* test esp, 15 */
        BYTES("\x48\xf7\xd8"),                             /* neg rax */
        BYTES("\x4c\x8d\x15\x01\x02\x03\x04"),             /* lea r10, [rip+...] */
        BYTES("\x66\x66\x0f\x1f\x84\x00\x00\x00\x00\x00"), /* nop */
        BYTES("\x66\x0f\x3a\x0f\xc1\x08"),                 /* palignr */
        BYTES("\xc5\xf8\x77"),                             /* vzeroupper */
        BYTES("\xc5\xf9\x70\xc1\x1b"),                     /* vpshufd */
        BYTES("\xc4\xe3\x7d\x39\xc1\x01"),                 /* vextracti128 */
        BYTES("\x62\xf1\xfe\x48\x6f\x44\x24\x01"),         /* vmovdqu64 zmm0, [rsp+64] */
    };
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        struct instruction instruction;
        assert_true(instruction_decode(samples[i], &instruction));
        assert_int_equal(instruction.size, samples[i].left);
        assert_false(
            instruction_decode(cursor_over(samples[i].next, samples[i].left - 1), &instruction));
    }
}

enum { CODE = 0x1000, STACK = 0x8000, CALLER = 0x4444, CALLER_FP = 0x9000, JUNK = 0xbad };

static struct walk walk_at(uint64_t pc, uint64_t sp, uint64_t fp, const uint64_t *stack,
                           size_t size) {
    struct walk walk = {.stack = {(const uint8_t *)stack, STACK, size}, .machine = &machine_x86_64};
    walk.registers.pc = pc;
    registers_set(&walk.registers, X86_64_RSP, sp);
    registers_set(&walk.registers, X86_64_RBP, fp);
    return walk;
}

static void every_instruction_of_a_method_leads_to_its_caller(void **state) {
    struct cursor code = BYTES("\x55\x48\x83\xec\x10"       /* push rbp; sub rsp, 16 */
                               "\x31\xed\x75\xfc"           /* loop: xor ebp, ebp; jne loop */
                               "\x48\x83\xc4\x10\x5d\xc3"); /* add rsp, 16; pop rbp; ret */
    const struct {
        uint64_t offset, depth, fp, slot;
    } states[] = {{0, 0, CALLER_FP, JUNK},       {1, 8, CALLER_FP, CALLER_FP},
                  {5, 24, CALLER_FP, CALLER_FP}, {7, 24, 0, CALLER_FP},
                  {9, 24, 0, CALLER_FP},         {13, 8, 0, CALLER_FP},
                  {14, 0, CALLER_FP, JUNK}};
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        const uint64_t stack[] = {JUNK, JUNK, states[i].slot, CALLER};
        struct walk walk = walk_at(CODE + states[i].offset, STACK + 24 - states[i].depth,
                                   states[i].fp, stack, sizeof stack);
        struct lookahead ahead;
        lookahead_begin(&ahead, &walk, code, CODE);
        assert_int_equal(lookahead_next(&ahead), SIGHT_RETURN);
        assert_int_equal(lookahead_load(&ahead, ahead.path.registers[RSP], 0).bits, CALLER);
        assert_int_equal(ahead.path.registers[RBP].bits, CALLER_FP);
    }
}

static void a_path_does_not_run_on_past_a_return_with_an_operand(void **state) {
    const uint64_t stack[] = {CALLER, JUNK};
    struct walk walk = walk_at(CODE, STACK, CALLER_FP, stack, sizeof stack);
    struct lookahead ahead;
    lookahead_begin(&ahead, &walk, BYTES("\xc2\x00\x00\x5d\xc3"), CODE); /* ret 0; pop; ret */
    assert_int_equal(lookahead_next(&ahead), SIGHT_RETURN);
    assert_int_equal(ahead.path.registers[RSP].bits, STACK);
    lookahead_begin(&ahead, &walk, BYTES("\xc2\x08\x00\x5d\xc3"), CODE);
    assert_int_equal(lookahead_next(&ahead), SIGHT_NOTHING);
}

static void junk_code_comes_to_an_end(void **state) {
    uint8_t code[512];
    uint64_t stack[8] = {0}, random = 1;
    for (int round = 0; round < 2000; round++) {
        for (size_t i = 0; i < sizeof code; i++)
            code[i] = (random = random * UINT64_C(6364136223846793005) + 1) >> 56;
        struct walk walk = walk_at(CODE, STACK, STACK + 16, stack, sizeof stack);
        struct lookahead ahead;
        lookahead_begin(&ahead, &walk, cursor_over(code, sizeof code), CODE);
        for (int sights = 0; lookahead_next(&ahead); sights++)
            assert_in_range(sights, 0, 4096);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_packed_in_two_ways),
        cmocka_unit_test(lines_may_come_in_any_order),
        cmocka_unit_test(class_names_are_as_in_source),
        cmocka_unit_test(a_reading_holds_until_the_vm_could_have_freed_it),
        cmocka_unit_test(instructions_have_their_lengths),
        cmocka_unit_test(every_instruction_of_a_method_leads_to_its_caller),
        cmocka_unit_test(a_path_does_not_run_on_past_a_return_with_an_operand),
        cmocka_unit_test(junk_code_comes_to_an_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
