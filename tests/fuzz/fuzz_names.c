/* All that takes a function's name apart, and the packed tables and names of HotSpot. */
#include "fuzz.h"

#include "analysis/short_name.h"
#include "base/text.h"
#include "object/demangle.h"
#include "runtime/hotspot/encoding.h"
#include "runtime/jit/script_name.h"

static void check_printable(const char *name) {
    struct buffer shown = {0};
    buffer_append_printable(&shown, name);
    uint32_t code_point;
    for (const char *text = buffer_text(&shown); *text;) {
        size_t size = utf8_decode(text, &code_point);
        check(size && code_point >= ' ' && (code_point < 0x7f || code_point > 0x9f));
        text += size;
    }
    vec_free(&shown);
}

void fuzz(struct cursor input) {
    char *symbol = xstrndup(input.left ? (const char *)input.next : "", input.left);
    struct arena texts = {0};
    struct buffer out = {0};
    char *name = xstrdup(demangle(&texts, symbol));
    check(length_without_clone_suffix(name) <= strlen(name));
    append_short_name(&out, name, strlen(name));
    fuzz_touch(script_name_parse(&texts, symbol).function.name);
    check_printable(name);
    append_class_name(&out, input);
    line_of_bytecode(input, 17, 100);
    line_of_bytecode(input, 21, 100);
    vec_free(&out);
    arena_free(&texts);
    free(name);
    free(symbol);
}
