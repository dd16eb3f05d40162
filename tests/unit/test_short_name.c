#include "analysis/short_name.h"
#include "unit.h"

struct pair {
    const char *full, *shortened; /* NULL if it stays as it is */
};

static void check(const struct pair *pairs, size_t count) {
    struct buffer text = {0};
    for (size_t i = 0; i < count; i++) {
        text.count = 0;
        append_short_name(&text, pairs[i].full, length_without_clone_suffix(pairs[i].full));
        assert_string_equal(buffer_text(&text),
                            pairs[i].shortened ? pairs[i].shortened : pairs[i].full);
    }
    vec_free(&text);
}

static void c_functions_lose_the_marks_of_clones(void **state) {
    static const struct pair pairs[] = {
        {"main"},
        {"parse.cold", "parse"},
        {"parse.isra.0.cold", "parse"},
        {"parse.constprop.2.part.0", "parse"},
        {"parse.llvm.1234567890", "parse"},
        {"parse.colder"},
        {"memcpy@plt"},
        {"libfoo.so.1+0x1234"},
    };
    check(pairs, COUNT_OF(pairs));
}

static void cpp_keeps_the_functions_own_name(void **state) {
    static const struct pair pairs[] = {
        {"ns::Widget::draw(int, char const*) const &", "ns::Widget::draw"},
        {"work(int) [clone .isra.0] [clone .cold]", "work"},
        {"Widget::~Widget()", "Widget::~Widget"},
        {"unsigned long const* find<int>(int)", "find<int>"},
        {"std::vector<int, std::allocator<int> >::push_back(int const&)",
         "std::vector<...>::push_back"},
        {"std::pair<long, bool> Map::add<std::pair<int const, char const*> >(int)",
         "Map::add<...>"},
        {"(anonymous namespace)::helper(int)", "(anonymous namespace)::helper"},
        {"void (anonymous namespace)::run<1>(int)", "(anonymous namespace)::run<1>"},
        {"main::{lambda(int, std::pair<int, int>)#2}::operator()(int) const",
         "main::{lambda#2}::operator()"},
        {"auto go(int) const::{lambda(auto:1)#1}::operator()<int>(int) const",
         "go::{lambda#1}::operator()<int>"},
        {"go()::$_0::operator()() const", "go::$_0::operator()"},
        {"name[abi:cxx11](int)", "name"},
        {"decltype (({parm#1}.size)()) size<int>(int)", "size<int>"},
        {"std::enable_if<((1)>(0)), void>::type pick<(3)<(4)>(int)", "pick<(3)<(4)>"},
        {"void (*handler<int>(int))(double)", "handler<int>"},
        {"non-virtual thunk to Widget::draw(int)", "non-virtual thunk to Widget::draw"},
        {"operator new(unsigned long)@plt", "operator new@plt"},
    };
    check(pairs, COUNT_OF(pairs));
}

static void microsofts_spelling_is_understood(void **state) {
    static const struct pair pairs[] = {
        {"ns::Widget::draw(int,char const *)const ", "ns::Widget::draw"},
        {"public: virtual void __cdecl Widget::draw(int) const __ptr64", "Widget::draw"},
        {"public: __cdecl Widget::operator int(void)const &", "Widget::operator int"},
        {"class std::vector<int,class std::allocator<int> > __cdecl make<int>(int)", "make<int>"},
        {"std::vector<int,std::allocator<int> >::push_back", "std::vector<...>::push_back"},
        {"`anonymous namespace'::helper"},
        {"void __cdecl `anonymous namespace'::run<1>(int)", "`anonymous namespace'::run<1>"},
        {"Widget::`scalar deleting destructor'(unsigned int)",
         "Widget::`scalar deleting destructor'"},
        {"`dynamic initializer for 'table''(void)", "`dynamic initializer for 'table''"},
        {"`main'::`2'::<lambda_1>::operator()", "main::<lambda_1>::operator()"},
        {"`int __cdecl ns::go(char) '::`2'::<lambda_1>::operator()(int)const",
         "ns::go::<lambda_1>::operator()"},
        {"go::__l2::<lambda_0123456789abcdef0123456789abcdef>::operator()"},
        {"[thunk]:Widget::draw`adjustor{8}' (int)", "[thunk]:Widget::draw`adjustor{8}'"},
        {"Widget::draw(int)const@thunk", "Widget::draw@thunk"},
        {"?draw@Widget@@QEAAXH@Z"},
        {"`unclosed::name(int)"},
    };
    check(pairs, COUNT_OF(pairs));
}

static void operators_are_no_brackets(void **state) {
    static const struct pair pairs[] = {
        {"A::operator<(A const&) const", "A::operator<"},
        {"A::operator>>=(int)", "A::operator>>="},
        {"A::operator->() const", "A::operator->"},
        {"A::operator[](unsigned long)", "A::operator[]"},
        {"A::operator unsigned int() const", "A::operator unsigned int"},
        {"operator delete[](void*)", "operator delete[]"},
        {"std::ostream& std::operator<< <char>(std::ostream&, char)", "std::operator<< <char>"},
        {"void call<&A::operator<, 1>()", "call<&A::operator<, 1>"},
        {"cooperator(int)", "cooperator"},
    };
    check(pairs, COUNT_OF(pairs));
}

static void rust_keeps_type_and_trait(void **state) {
    static const struct pair pairs[] = {
        {"app::main::h0123456789abcdef", "app::main"},
        {"app::main::{{closure}}::h0123456789abcdef.llvm.42", "app::main::{{closure}}"},
        {"<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop::h0123456789abcdef",
         "<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop"},
        {"<&mut [u8] as std[a1b2c3d4e5f60718]::io::Write>::write",
         "<&mut [u8] as std::io::Write>::write"},
        {"<fn(u8) -> u8 as app::Call>::call"},
        {"core::fmt::num::<impl core::fmt::Display for u32>::fmt"},
        {"app[a1b2c3d4e5f60718]::sum::<app[a1b2c3d4e5f60718]::Row>::{closure#0}",
         "app::sum::<app::Row>::{closure#0}"},
        {"core::ptr::drop_in_place<alloc::vec::Vec<alloc::string::String>>",
         "core::ptr::drop_in_place<...>"},
    };
    check(pairs, COUNT_OF(pairs));
}

static void go_and_java_keep_their_packages(void **state) {
    static const struct pair pairs[] = {
        {"net/http.(*conn).serve.func1.2"},
        {"main.Sum[go.shape.struct { main.a int; main.b int }]", "main.Sum[...]"},
        {"main.(*List[...]).Push"},
        {"java.lang.String[] app.Main.split(java.lang.String, int)", "app.Main.split"},
        {"void app.Main$Inner.<init>()", "app.Main$Inner.<init>"},
    };
    check(pairs, COUNT_OF(pairs));
}

static void other_text_stays_as_it_is(void **state) {
    static const struct pair pairs[] = {
        {""},
        {"[truncated]"},
        {"<module>"},
        {"(garbage collector)"},
        {"parse (app/lexer.py:12)"},
        {"=SUM(A1:A9)"},
        {"<script>alert(1)</script>"},
        {"<img src=x onerror=alert(1)>"},
        {"say \"hi\"(twice)"},
        {"unclosed<(("},
    };
    check(pairs, COUNT_OF(pairs));
}

static void any_text_is_safe_and_no_longer(void **state) {
    static const char *const parts[] = {
        "<", ">", "(",  ")",        "[",        "]",  "{",      "}",      "::",   " ",
        "a", "*", "(*", "operator", "{lambda(", "->", "<impl ", " const", ".cold"};
    uint64_t seed = 1;
    struct buffer name = {0}, text = {0};
    for (int round = 0; round < 200000; round++) {
        name.count = text.count = 0;
        for (uint64_t length = 1 + next_random(&seed) % 10; length--;)
            buffer_append_text(&name, parts[next_random(&seed) % COUNT_OF(parts)]);
        char *exact = xstrdup(buffer_text(&name));
        append_short_name(&text, exact, length_without_clone_suffix(exact));
        assert_in_range(text.count, 1, name.count);
        free(exact);
    }
    vec_free(&name);
    vec_free(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(c_functions_lose_the_marks_of_clones),
        cmocka_unit_test(cpp_keeps_the_functions_own_name),
        cmocka_unit_test(microsofts_spelling_is_understood),
        cmocka_unit_test(operators_are_no_brackets),
        cmocka_unit_test(rust_keeps_type_and_trait),
        cmocka_unit_test(go_and_java_keep_their_packages),
        cmocka_unit_test(other_text_stays_as_it_is),
        cmocka_unit_test(any_text_is_safe_and_no_longer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
