#include "base/cursor.h"
#include "base/intern.h"
#include "base/text.h"
#include "os/file.h"
#include "unit.h"

#include <errno.h>
#include <unistd.h>

static void map_agrees_with_an_array_through_puts_and_removals(void **state) {
    enum { KEYS = 500 };
    uint64_t expected[KEYS] = {0}, seed = 1;
    struct map map = {0};
    for (int round = 0; round < 100000; round++) {
        uint64_t key = next_random(&seed) % KEYS;
        expected[key] = next_random(&seed) % 3;
        if (expected[key])
            map_put(&map, key << 40, expected[key]);
        else
            map_remove(&map, key << 40);
        uint64_t probed = next_random(&seed) % KEYS;
        assert_int_equal(map_get(&map, probed << 40), expected[probed]);
    }
    size_t visited = 0;
    map_each (entry, &map)
        visited++;
    assert_int_equal(visited, map.count);
    map_free(&map);
}

static void interning_gives_equal_text_equal_ids(void **state) {
    struct intern_table table = {0};
    assert_int_equal(intern_text(&table, "main"), 1);
    assert_int_equal(intern_text(&table, ""), 2);
    assert_int_equal(intern_text(&table, "main"), 1);
    assert_int_equal(intern_find(&table, "mai", 3), 0);
    assert_string_equal(intern_key(&table, 1).bytes, "main");
    intern_table_free(&table);
}

static void cursor_remembers_its_first_failure(void **state) {
    struct cursor cursor = cursor_over("\x01\x02\x03", 3);
    assert_int_equal(cursor_u16(&cursor), 0x0201);
    assert_int_equal(cursor_u32(&cursor), 0);
    assert_int_equal(cursor_u8(&cursor), 0);
    assert_true(cursor.failed);
}

static void variable_length_numbers_come_back(void **state) {
    for (int bits = 0; bits < 64; bits++) {
        struct buffer buffer = {0};
        buffer_append_uleb(&buffer, UINT64_MAX >> bits);
        struct cursor whole = cursor_over(buffer.items, buffer.count);
        assert_int_equal(cursor_uleb(&whole), UINT64_MAX >> bits);
        struct cursor cut = cursor_over(buffer.items, buffer.count - 1);
        cursor_uleb(&cut);
        assert_true(cut.failed);
        vec_free(&buffer);
    }
}

static void printable_text_cannot_steer_a_terminal(void **state) {
    struct buffer buffer = {0};
    buffer_append_printable(&buffer, "caf\xc3\xa9\x1b[2J\n\xff\xc2\x9b\xc0\xaf");
    assert_string_equal(buffer_text(&buffer), "caf\xc3\xa9\\x1b[2J\\x0a\\xff\\xc2\\x9b\\xc0\\xaf");
    vec_free(&buffer);
}

static void slips_find_their_word(void **state) {
    const char *words[] = {"record", "report", "duration"};
    assert_string_equal(text_nearest("reprot", words, 3), "report");
    assert_string_equal(text_nearest("dur", words, 3), "duration");
    assert_null(text_nearest("xyzzy", words, 3));
}

static void a_foreign_path_opens_only_a_stored_file(void **state) {
    int fd = file_open_foreign("/proc/self/exe");
    assert_true(fd >= 0 && close(fd) == 0);
    assert_int_equal(file_open_foreign("/proc/self/status"), -1);
    assert_int_equal(errno, EINVAL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(map_agrees_with_an_array_through_puts_and_removals),
        cmocka_unit_test(interning_gives_equal_text_equal_ids),
        cmocka_unit_test(cursor_remembers_its_first_failure),
        cmocka_unit_test(variable_length_numbers_come_back),
        cmocka_unit_test(printable_text_cannot_steer_a_terminal),
        cmocka_unit_test(slips_find_their_word),
        cmocka_unit_test(a_foreign_path_opens_only_a_stored_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
