/* Awkward symbols. What is named `secret` loses its symbol when the library is stripped. */
#include "burn.h"

#include <stdlib.h>

#ifdef __x86_64__
__asm__(".text\n"
        ".globl unsized, unsized_with_table, outer_range, inner_range\n"
        "unsized: xor %eax, %eax; inc %eax; ret\n"
        "secret_bare: xor %eax, %eax; dec %eax; ret\n"
        ".type unsized_with_table, @function\n"
        "unsized_with_table: .cfi_startproc; xor %eax, %eax; jmp secret_with_table; .cfi_endproc\n"
        ".type secret_with_table, @function\n"
        "secret_with_table: .cfi_startproc; add $2, %eax; ret; .cfi_endproc\n"
        ".type outer_range, @function; .type inner_range, @function\n"
        "outer_range: xor %eax, %eax\n"
        "inner_range: inc %eax; .size inner_range, . - inner_range\n"
        "a_label: inc %eax; ret; .size outer_range, . - outer_range\n");
#endif

static FRAME int secret_neighbour(int x) {
    return x * x + 17;
}

FRAME int exported(int x) {
    return secret_neighbour(x) + 1;
}

FRAME int __private_spelling(int x) {
    return x * 31 + 5;
}

int public_name(int x) __attribute__((weak, alias("__private_spelling")));
int public_name_64(int x) __attribute__((weak, alias("__private_spelling")));
static int own(int x) __attribute__((used, alias("__private_spelling")));

FRAME int twin_b(int x) {
    return x * 77 + 3;
}

FRAME int twin_a(int x) {
    return x * 77 + 3;
}

__attribute__((cold)) FRAME void complain(int x) {
    __asm__ volatile("" ::"r"(x));
}

FRAME int with_cold_part(int x) {
    if (x == 12345) {
        complain(x);
        complain(x + 1);
        abort();
    }
    return x + 1;
}
