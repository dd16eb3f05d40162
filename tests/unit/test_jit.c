#include "base/units.h"
#include "os/clock.h"
#include "runtime/jit/dump_details.h"
#include "runtime/jit/script_name.h"
#include "unit.h"

#include <sys/mman.h>
#include <unistd.h>

static struct piece *add(struct timeline *timeline, const char *name, uint64_t start, uint64_t size,
                         uint64_t earliest, uint64_t latest) {
    return timeline_add(timeline, &(struct piece){start, size, earliest, latest}, name);
}

static void expect(const struct timeline *timeline, uint64_t address, uint64_t first, uint64_t last,
                   const char *name, bool doubtful) {
    struct verdict verdict = timeline_find(timeline, address, first, last);
    assert_string_equal(verdict.piece ? verdict.piece->name : "", name);
    assert_int_equal(verdict.doubtful, doubtful);
}

static void names_follow_time(void **state) {
    struct timeline timeline = {0};
    add(&timeline, "region", 0, 64 * MIB, 1, 1);
    add(&timeline, "A", 0x1000, 0x2000, 100, 100);
    add(&timeline, "B", 0x1000, 0x10, 200, 240);
    add(&timeline, "C", 1 << 30, 8, 300, 300);
    expect(&timeline, 0x1000, 50, 50, "region", false);
    expect(&timeline, 0x1000, 100, 199, "A", false);
    expect(&timeline, 0x1000, 210, 210, "A", true);
    expect(&timeline, 0x1000, 230, 230, "B", true);
    expect(&timeline, 0x1000, 240, 900, "B", false);
    expect(&timeline, 0x1000, 100, 250, "A", true);
    expect(&timeline, 0x1000, 100, 900, "B", true);
    expect(&timeline, 0x2fff, 100, 900, "A", false);
    expect(&timeline, 1 << 30, 299, 299, "C", true);
    expect(&timeline, 1 << 29, 0, 900, "", false);
    assert_int_equal(timeline_find(&timeline, 0x1000, 150, 150).until, 200);
    assert_null(add(&timeline, "wraps", UINT64_MAX - 1, 8, 400, 400));
    timeline_free(&timeline);
}

static void replaced_code_is_forgotten_unless_in_use(void **state) {
    struct timeline timeline = {0};
    add(&timeline, "lasting", 0x5000, 16, 1, 1);
    struct piece *used = add(&timeline, "used", 0x1000, 16, 1, 1);
    used->users = 1;
    for (uint64_t time = 2; time < 300000; time++) {
        add(&timeline, "brief", 0x1000 + time % 64 * 16, 16, time, time);
        timeline_prune(&timeline, time - MIN_OF(time, UINT64_C(100)));
    }
    assert_in_range(timeline.pieces.count, 100, 40000);
    expect(&timeline, 0x5000, 299999, 299999, "lasting", false);
    expect(&timeline, 0x1000, 299900, 299999, "brief", false);
    assert_string_equal(used->name, "used");
    timeline_free(&timeline);
}

static void names_lose_their_tiers_and_places(void **state) {
    static const struct {
        const char *name, *function, *file;
        uint32_t line;
    } cases[] = {
        {"JS:*'hot /a b/w.js:2:13", "hot", "/a b/w.js", 2},
        {"LazyCompile:~get size node:path:56", "get size", "node:path", 56},
        {"JS:^ file:///m.mjs:1:1", "(anonymous)", "/m.mjs", 1},
        {"JS:fib-12-liftoff", "fib-12", "", 0},
        {"JS:", "(anonymous)", "", 0},
        {"py::A.f.<locals>.g:<frozen site>", "A.f.<locals>.g", "<frozen site>", 0},
        {"java.lang.String a.B.c(int[], long)", "a.B.c", "", 0},
        {"instance void [App] A.B::Run(int32)[OptimizedTier1]", "A.B::Run", "", 0},
        {"my function (fast path)", "my function (fast path)", "", 0},
        {"RegExp:a b.(c)", "RegExp:a b.(c)", "", 0},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct profile_location location = script_name_parse(&arena, cases[i].name);
        assert_string_equal(location.function.name, cases[i].name);
        assert_string_equal(location.function.short_name, cases[i].function);
        assert_string_equal(location.file, cases[i].file);
        assert_int_equal(location.line, cases[i].line);
    }
    arena_free(&arena);
}

enum { HEADER_SIZE = 40, LOADS = 3, CODE_SIZE = 16 };

static void append_record(struct buffer *dump, uint64_t type, const uint64_t *words, size_t size) {
    buffer_append(dump, (uint64_t[]){type | (16 + size) << 32, clock_monotonic()}, 16);
    buffer_append(dump, words, size);
}

/* Each piece is "f", with one line of the file "s", and unwind data that means nothing. */
static struct buffer make_dump(void) {
    struct buffer dump = {0};
    buffer_append(&dump, (uint32_t[10]){0x4a695444, 1, HEADER_SIZE}, HEADER_SIZE);
    for (uint64_t i = 1; i <= LOADS; i++) {
        append_record(&dump, DUMP_LINES, (uint64_t[]){i << 12, 1, i << 12, i, 's'}, 34);
        append_record(&dump, DUMP_UNWIND, (uint64_t[]){16, 8, 0, 4, 1}, 40);
        append_record(&dump, DUMP_LOAD, (uint64_t[8]){0, 0, i << 12, CODE_SIZE, i, 'f'},
                      42 + CODE_SIZE);
    }
    return dump;
}

static struct jitdump *open_dump(const uint8_t *bytes, size_t size) {
    int fd = memfd_create("dump", MFD_CLOEXEC);
    assert_int_equal(write(fd, bytes, size), size);
    struct jitdump *dump = jitdump_new(fd, "jit-1.dump", 0);
    jitdump_poll(dump);
    return dump;
}

static void a_dump_may_be_cut_anywhere_and_go_on(void **state) {
    struct buffer bytes = make_dump();
    size_t load_size = (bytes.count - HEADER_SIZE) / LOADS;
    for (size_t cut = 0; cut <= bytes.count; cut++) {
        struct jitdump *dump = open_dump(bytes.items, cut);
        assert_int_equal(dump->timeline.pieces.count,
                         cut < HEADER_SIZE ? 0 : (cut - HEADER_SIZE) / load_size);
        assert_int_equal(dump->offset + dump->unread, cut);
        assert_int_equal(write(dump->fd, bytes.items + cut, bytes.count - cut), bytes.count - cut);
        jitdump_poll(dump);
        assert_int_equal(dump->timeline.pieces.count, LOADS);
        assert_int_equal(dump->unread + dump->bad_records, 0);
        struct arena arena = {0};
        struct piece *last = vec_last(&dump->timeline.pieces);
        assert_int_equal(dump_line_at(dump, last, last->start + 1, &arena).line, LOADS);
        arena_free(&arena);
        jitdump_free(dump);
    }
    vec_free(&bytes);
}

static void damage_to_any_byte_spares_the_records_before_it(void **state) {
    struct buffer bytes = make_dump();
    size_t load_size = (bytes.count - HEADER_SIZE) / LOADS;
    struct arena arena = {0};
    for (size_t at = 0; at < bytes.count; at++) {
        bytes.items[at] ^= 0xff;
        struct jitdump *dump = open_dump(bytes.items, bytes.count);
        assert_true(at < HEADER_SIZE ||
                    dump->timeline.pieces.count >= (at - HEADER_SIZE) / load_size);
        vec_each (piece, &dump->timeline.pieces) {
            dump_line_at(dump, *piece, (*piece)->start, &arena);
            binary_free(dump_unwind_table(dump, *piece, ARCH_X86_64));
        }
        jitdump_free(dump);
        bytes.items[at] ^= 0xff;
    }
    arena_free(&arena);
    vec_free(&bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_follow_time),
        cmocka_unit_test(replaced_code_is_forgotten_unless_in_use),
        cmocka_unit_test(names_lose_their_tiers_and_places),
        cmocka_unit_test(a_dump_may_be_cut_anywhere_and_go_on),
        cmocka_unit_test(damage_to_any_byte_spares_the_records_before_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
