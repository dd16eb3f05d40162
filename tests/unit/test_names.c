#include "unit.h"

#include "base/text.h"
#include "base/units.h"
#include "object/demangle.h"
#include "object/kernel_symbols.h"
#include "object/range_index.h"
#include "object/symbol_table.h"
#include "os/bounded.h"
#include "os/file.h"

#include <unistd.h>

static void assert_demangles(const char *symbol, const char *name) {
    struct arena arena = {0};
    assert_string_equal(demangle(&arena, symbol), name);
    arena_free(&arena);
}

static void test_demangling(void **state) {
    assert_demangles("read@@GLIBC_2.2.5", "read");
    assert_demangles("_ZN1a1bEi@V1", "a::b(int)");
    assert_demangles("_Z1fv.cold", "f() [clone .cold]");
    assert_demangles("_ZN4core3fmt5write17h0123456789abcdefE",
                     "core::fmt::write::h0123456789abcdef");
    assert_demangles("_RNvCs1234_5crate4work", "crate::work");
    assert_demangles("_Reset", "_Reset");
    assert_demangles("_Z", "_Z");
    assert_demangles("", "");
}

static void test_a_long_cplusplus_name(void **state) {
    struct buffer symbol = {0}, name = {0};
    buffer_append_text(&symbol, "_ZN");
    for (int i = 0; i < 800; i++) {
        buffer_append_text(&symbol, "5scope");
        buffer_append_text(&name, "scope::");
    }
    buffer_append_text(&symbol, "1fEv");
    buffer_append_text(&name, "f()");
    assert_demangles(buffer_text(&symbol), buffer_text(&name));
    vec_free(&symbol);
    vec_free(&name);
}

/* Each function type takes the one before it twice. */
static void append_doubling_types(struct buffer *symbol) {
    buffer_append_text(symbol, "1aFvS_S_E");
    for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
        buffer_printf(symbol, "FvS%c_S%c_E", *digit, *digit);
}

static void test_hostile_names_stay_as_they_are(void **state) {
    struct buffer symbols[4] = {0};
    buffer_append_text(&symbols[0], "_Z1f");
    append_doubling_types(&symbols[0]);
    buffer_append_text(&symbols[1], "_Z1fDpFv");
    append_doubling_types(&symbols[1]);
    buffer_append_text(&symbols[1], "E");
    buffer_append_text(&symbols[2], "_Z1f");
    for (int i = 0; i < 30000; i++)
        buffer_append_text(&symbols[2], "P");
    buffer_append_text(&symbols[3], "_RINvC1a1fFGzzzzzzzz_EuE");
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        assert_demangles(buffer_text(&symbols[i]), buffer_text(&symbols[i]));
        vec_free(&symbols[i]);
    }
}

/* Ranges that nest and overlap, against a plain search for the one that starts last. */
static void stall(void *context) {
    usleep(100000);
}

static void test_a_stall_does_not_use_up_the_time_for_a_name(void **state) {
    assert_true(bounded_call(stall, NULL, MIB, 40 * MILLISECOND));
}

static void test_tables_find_the_innermost_range(void **state) {
    enum { COUNT = 500, SPACE = 1 << 20 };
    uint64_t seed = 1, starts[COUNT], ends[COUNT];
    struct symbol_table table = {0};
    struct range_index index = {0};
    for (size_t i = 0; i < COUNT; i++) {
        starts[i] = next_random(&seed) % SPACE;
        ends[i] = starts[i] + 1 + next_random(&seed) % (i % 10 ? 1000 : 20000);
        symbol_table_add(&table, (struct symbol){starts[i], "f", (uint32_t)(ends[i] - starts[i])});
        range_index_add(&index, starts[i], ends[i], i);
    }
    for (uint64_t address = 0; address < SPACE; address += 97) {
        uint64_t expected = 0;
        for (size_t i = 0; i < COUNT; i++)
            if (starts[i] <= address && address < ends[i])
                expected = MAX_OF(expected, starts[i]);
        struct symbol symbol;
        const struct indexed_range *range = range_index_find(&index, address);
        assert_int_equal(symbol_table_find(&table, address, &symbol) ? symbol.start : 0, expected);
        assert_int_equal(range ? range->start : 0, expected);
    }
    symbol_table_free(&table);
    range_index_free(&index);
}

static struct kernel_symbols *load_list(const char *text, struct error *error) {
    FILE *file = file_open_scratch(NULL);
    require(file);
    fputs(text, file);
    fflush(file);
    char *path = xasprintf("/proc/self/fd/%d", fileno(file));
    struct kernel_symbols *symbols = kernel_symbols_load(path, error);
    free(path);
    fclose(file);
    return symbols;
}

static const char *kernel_name(struct kernel_symbols *symbols, uint64_t address) {
    struct profile_function function;
    return kernel_symbols_find(symbols, address, &function) ? function.name : "none";
}

static void test_kernel_symbols(void **state) {
    struct kernel_symbols *symbols = load_list("ffffffff81000000 T _stext\n"
                                               "ffffffff81000000 T startup\n"
                                               "ffffffff81000100 t __do_sys_getpid\n"
                                               "ffffffff81000100 T __ia32_sys_getpid\n"
                                               "ffffffff81000100 T __x64_sys_getpid\n"
                                               "ffffffff81000200 T _etext\n"
                                               "ffffffff82000000 D some_data\n"
                                               "ffffffffc0500000 t second\t[late]\n"
                                               "ffffffffc0510000 t third\t[late]\n"
                                               "ffffffffc0580000 t fourth\t[later]\n"
                                               "nonsense\n\n"
                                               "ffffffffc0000000 t first\t[early]",
                                               NULL);
    require(symbols);
    assert_string_equal(kernel_name(symbols, 0xffffffff80ffffff), "none");
    assert_string_equal(kernel_name(symbols, 0xffffffff810000ff), "startup");
    assert_string_equal(kernel_name(symbols, 0xffffffff81000100), "__x64_sys_getpid");
    assert_string_equal(kernel_name(symbols, 0xffffffff81000200), "none");
    assert_string_equal(kernel_name(symbols, 0xffffffff82000010), "none");
    assert_string_equal(kernel_name(symbols, 0xffffffffc0000010), "first [early]");
    assert_string_equal(kernel_name(symbols, 0xffffffffc0010000), "none");
    assert_string_equal(kernel_name(symbols, 0xffffffffc0500010), "second [late]");
    assert_string_equal(kernel_name(symbols, 0xffffffffc050fff0), "second [late]");
    assert_string_equal(kernel_name(symbols, 0xffffffffc0540000), "none");
    kernel_symbols_free(symbols);
}

static void test_hidden_kernel_addresses_are_explained(void **state) {
    struct error error = {0};
    assert_null(load_list("0000000000000000 T _stext\n0000000000000000 T startup\n", &error));
    assert_non_null(strstr(error.message, "kptr_restrict"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_demangling),
        cmocka_unit_test(test_a_long_cplusplus_name),
        cmocka_unit_test(test_hostile_names_stay_as_they_are),
        cmocka_unit_test(test_a_stall_does_not_use_up_the_time_for_a_name),
        cmocka_unit_test(test_tables_find_the_innermost_range),
        cmocka_unit_test(test_kernel_symbols),
        cmocka_unit_test(test_hidden_kernel_addresses_are_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
