/* What no compiler here emits. test_pe.py walks real code at every instruction. */
#include "unit.h"
#include "unwind/pdata.h"

enum { IMAGE_SIZE = 0x400, CODE_END = 0x200, STACK = 0x70000, WORDS = 64 };
enum { FUNCTION = 0x10, FUNCTION_END = 0x50, ROOT = 0x100, IN_ROOT = 0x110, INFO = 0x200 };
enum { VERSION_1 = 1, VERSION_2 = 2, CHAINED = 4 << 3 };

struct scene {
    struct pdata_source source;
    struct code_finder finder;
    struct code_range range;
    struct pdata_entry entry;
    uint8_t image[IMAGE_SIZE];
    uint64_t stack[WORDS];
    struct registers registers;
    struct walk walk;
};

static bool find_place(struct pdata_source *source, uint64_t address, struct pdata_place *place) {
    struct pdata_entry entry = CONTAINER_OF(source, struct scene, source)->entry;
    bool within = address >= entry.start && address < entry.end;
    *place = (struct pdata_place){{0, address < CODE_END ? CODE_END : 0},
                                  within ? entry : (struct pdata_entry){0},
                                  address >= ROOT};
    return true;
}

static size_t read_image(struct pdata_source *source, uint64_t address, void *bytes, size_t size) {
    size = MIN_OF(size, IMAGE_SIZE - MIN_OF(address, IMAGE_SIZE));
    if (size)
        memcpy(bytes, CONTAINER_OF(source, struct scene, source)->image + address, size);
    return size;
}

static void free_nothing(struct pdata_source *source) {
}

static const struct code_range *find_range(struct code_finder *finder, uint64_t address) {
    return address < IMAGE_SIZE ? &CONTAINER_OF(finder, struct scene, finder)->range : NULL;
}

static bool read_code(struct code_finder *finder, uint64_t address, void *bytes, size_t size) {
    return read_image(&CONTAINER_OF(finder, struct scene, finder)->source, address, bytes, size) ==
           size;
}

static void put(struct scene *scene, size_t address, const uint8_t *bytes, size_t size) {
    memcpy(scene->image + address, bytes, size);
}

#define PUT(scene, address, ...) \
    put(scene, address, (const uint8_t[]){__VA_ARGS__}, sizeof(const uint8_t[]){__VA_ARGS__})

static struct scene begin(void) {
    struct scene scene = {{find_place, read_image, free_nothing},
                          {find_range, read_code},
                          {0, IMAGE_SIZE},
                          {FUNCTION, FUNCTION_END, INFO},
                          .registers = {ARCH_X86_64, .pc = FUNCTION + 0x20}};
    memset(scene.image, 0xcc, CODE_END);
    registers_set(&scene.registers, X86_64_RSP, STACK);
    return scene;
}

/* Afterwards the walk's registers are those of its last frame. */
static enum truncation run(struct scene *scene, size_t frames) {
    struct stepper *stepper = scene->range.stepper = pdata_stepper_new(&scene->source);
    scene->walk =
        (struct walk){&scene->finder, {(uint8_t *)scene->stack, STACK, sizeof scene->stack}};
    enum truncation truncation = walk_run(&scene->walk, &scene->registers);
    assert_int_equal(scene->walk.frames.count, frames);
    walk_free(&scene->walk);
    stepper->free(stepper);
    return truncation;
}

static void far_codes_take_three_slots(void **state) {
    struct scene scene = begin();
    PUT(&scene, INFO, VERSION_1, 16, 14, 0, /**/ 16, 0x69, 1, 1, 1, 1, /* a vector, far */
        12, 0x68, 1, 1,                                                /* and near */
        10, 0x35, 16, 0, 0, 0,                                         /* rbx at 16 */
        8, 0x11, 40, 0, 0, 0,                                          /* 40 bytes */
        4, 0x01, 2, 0, /**/ 1, 0x60);                                  /* 16 more, and rsi */
    scene.stack[2] = 222;
    scene.stack[7] = 777;
    scene.stack[8] = IN_ROOT;
    assert_int_equal(run(&scene, 2), TRUNCATION_NONE);
    assert_int_equal(scene.walk.registers.values[X86_64_RBX], 222);
    assert_int_equal(scene.walk.registers.values[X86_64_RSI], 777);
    assert_int_equal(walk_sp(&scene.walk), STACK + 72);
}

static void a_machine_frame_gives_an_interrupted_caller(void **state) {
    for (uint8_t has_error_code = 0; has_error_code < 2; has_error_code++) {
        struct scene scene = begin();
        PUT(&scene, INFO, VERSION_1, 4, 2, 0, /**/ 4, 0x12, 0, 0x0a | has_error_code << 4);
        scene.stack[2 + has_error_code] = ROOT; /* as a return address, it would lie before ROOT */
        scene.stack[5 + has_error_code] = STACK + 400;
        assert_int_equal(run(&scene, 2), TRUNCATION_NONE);
        assert_int_equal(walk_sp(&scene.walk), STACK + 400);
    }
}

static void a_listed_epilogue_tells_a_tail_call_from_a_switch(void **state) {
    for (uint8_t distance = 0; distance <= 0x21; distance += 0x21) {
        struct scene scene = begin();
        PUT(&scene, FUNCTION + 0x1f, 0x5b, 0xff, 0xe0); /* pop rbx; jmp rax */
        PUT(&scene, INFO, VERSION_2, 1, 3, 0, /**/ 3, 0x06, distance, 0x06, 1, 0x30);
        scene.stack[0] = scene.stack[1] = IN_ROOT;
        assert_int_equal(run(&scene, 2), TRUNCATION_NONE);
        assert_int_equal(walk_sp(&scene.walk), STACK + (distance ? 8 : 16));
    }
}

static void an_entry_may_point_to_another(void **state) {
    struct scene scene = begin();
    scene.entry.info = 0x300 + 1;
    PUT(&scene, 0x300, 0x60, 0, 0, 0, /**/ 0x70, 0, 0, 0, /**/ 0, 2, 0, 0);
    PUT(&scene, INFO, VERSION_1, 0x40, 1, 0, /**/ 0x40, 0x22);
    scene.stack[3] = IN_ROOT;
    assert_int_equal(run(&scene, 2), TRUNCATION_NONE);
}

static void pushes_after_the_frame_register_are_found_from_it(void **state) {
    struct scene scene = begin();
    PUT(&scene, INFO, VERSION_1, 9, 4, 0x05, /**/ 9, 0x12, 5, 0x30, 4, 0x03, 1, 0x50);
    registers_set(&scene.registers, X86_64_RBP, STACK + 80);
    scene.stack[9] = 999;
    scene.stack[11] = IN_ROOT;
    assert_int_equal(run(&scene, 2), TRUNCATION_NONE);
    assert_int_equal(scene.walk.registers.values[X86_64_RBX], 999);
    registers_forget(&scene.registers, X86_64_RBP);
    assert_int_equal(run(&scene, 1), TRUNCATION_UNKNOWN_REGISTER);
}

static void bad_tables_stop_the_walk(void **state) {
    static const uint8_t infos[][20] = {
        {3},                                                   /* a later version */
        {VERSION_1, 0, 1, 0, 0, 0x0f},                         /* an unknown code */
        {VERSION_1, 0, 1, 0, 0, 0x01},                         /* a code cut short */
        {VERSION_1, 0, 3, 0, 0, 0x11, 0xff, 0xff, 0xff, 0xff}, /* 4 GB */
        {VERSION_1 | CHAINED, 0, 0, 0, FUNCTION, 0, 0, 0, FUNCTION_END, 0, 0, 0, 0,
         2}, /* a circle */
    };
    for (size_t i = 0; i < COUNT_OF(infos); i++) {
        struct scene scene = begin();
        put(&scene, INFO, infos[i], sizeof infos[i]);
        scene.stack[0] = IN_ROOT;
        assert_int_equal(run(&scene, 1), TRUNCATION_NO_UNWIND_INFO);
    }
}

static void a_stack_ends_at_zero_but_not_in_data_or_beyond_the_copy(void **state) {
    struct scene scene = begin();
    PUT(&scene, INFO, VERSION_1, 0, 1, 0, /**/ 0, 0x02);
    assert_int_equal(run(&scene, 1), TRUNCATION_NONE);
    scene.stack[1] = INFO + 8;
    assert_int_equal(run(&scene, 1), TRUNCATION_BAD_FRAME);
    PUT(&scene, INFO, VERSION_1, 0, 2, 0, /**/ 0, 0x01, WORDS + 1, 0);
    assert_int_equal(run(&scene, 1), TRUNCATION_STACK_LIMIT);
}

static void an_endless_leaf_is_left_only_for_a_caller(void **state) {
    struct scene scene = begin();
    scene.registers.pc = 0x80;
    PUT(&scene, 0x80, 0xeb, 0xfe);
    scene.stack[0] = IN_ROOT;
    assert_int_equal(run(&scene, 1), TRUNCATION_NO_UNWIND_INFO);
    PUT(&scene, IN_ROOT - 2, 0xff, 0xd0);
    assert_int_equal(run(&scene, 2), TRUNCATION_NONE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(far_codes_take_three_slots),
        cmocka_unit_test(a_machine_frame_gives_an_interrupted_caller),
        cmocka_unit_test(a_listed_epilogue_tells_a_tail_call_from_a_switch),
        cmocka_unit_test(an_entry_may_point_to_another),
        cmocka_unit_test(pushes_after_the_frame_register_are_found_from_it),
        cmocka_unit_test(bad_tables_stop_the_walk),
        cmocka_unit_test(a_stack_ends_at_zero_but_not_in_data_or_beyond_the_copy),
        cmocka_unit_test(an_endless_leaf_is_left_only_for_a_caller),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
