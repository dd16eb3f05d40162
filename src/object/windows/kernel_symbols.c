/* The Windows kernel and its drivers are PE files, and are named as such. */
#include "object/kernel_symbols.h"

struct kernel_symbols *kernel_symbols_load(const char *path, struct error *error) {
    error_fill(error, 0, false, "kernel code outside the loaded drivers is shown as addresses");
    return NULL;
}

void kernel_symbols_free(struct kernel_symbols *symbols) {
}

bool kernel_symbols_find(struct kernel_symbols *symbols, uint64_t address,
                         struct profile_function *function) {
    return false;
}
