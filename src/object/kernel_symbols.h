/* Names the addresses of the running kernel, its modules and its BPF programs. */
#ifndef PERCH_OBJECT_KERNEL_SYMBOLS_H
#define PERCH_OBJECT_KERNEL_SYMBOLS_H

#include "base/error.h"
#include "profile/model.h"

struct kernel_symbols;

/* `path` is /proc/kallsyms or a copy of it. If addresses are hidden, the error gives the remedy. */
struct kernel_symbols *kernel_symbols_load(const char *path, struct error *error);
/* Accepts NULL. */
void kernel_symbols_free(struct kernel_symbols *symbols);
/* The function lasts until the next call. False if no symbol covers the address. */
bool kernel_symbols_find(struct kernel_symbols *symbols, uint64_t address,
                         struct profile_function *function);

#endif
