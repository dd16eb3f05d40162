#include "object/function_names.h"

#include "base/map.h"
#include "base/text.h"
#include "object/demangle.h"
#include "object/elf_functions.h"
#include "object/elf_plt.h"
#include "object/elf_symbols.h"

#include <inttypes.h>

enum { BARE_FUNCTION_LIMIT = 4096 };

struct function_names {
    const struct binary *binary;
    VEC(Elf *) files; /* they hold the symbols' names; the binary's comes first */
    struct symbol_table table;
    bool has_locals;
    struct elf_plt *plt;
    struct elf_functions *bounds;
    struct map spelled; /* by the address of a symbol's name: a function is asked for many times */
    struct map unnamed; /* by start: the struct profile_function of one without a symbol */
    struct arena spellings;
};

void function_names_add(struct function_names *names, const struct binary *debug) {
    vec_push(&names->files, binary_begin_elf(debug));
    size_t count = names->table.symbols.count;
    bool has_locals = elf_symbols_read(vec_last(&names->files), &names->table);
    if (binary_is_unchanged(debug))
        names->has_locals |= has_locals;
    else
        names->table.symbols.count = count;
}

struct function_names *function_names_new(const struct binary *binary) {
    struct function_names *names = xcalloc(1, sizeof *names);
    names->binary = binary;
    function_names_add(names, binary);
    names->plt = elf_plt_new(binary, names->files.items[0]);
    names->bounds = elf_functions_new(binary);
    return names;
}

void function_names_free(struct function_names *names) {
    if (!names)
        return;
    elf_functions_free(names->bounds);
    elf_plt_free(names->plt);
    symbol_table_free(&names->table);
    vec_each (elf, &names->files)
        elf_end(*elf);
    vec_free(&names->files);
    map_free(&names->spelled);
    map_free(&names->unnamed);
    arena_free(&names->spellings);
    free(names);
}

static const char *spell(struct function_names *names, const char *symbol) {
    const char *name = map_get_pointer(&names->spelled, (uintptr_t)symbol);
    if (!name) {
        name = demangle(&names->spellings, symbol);
        map_put_pointer(&names->spelled, (uintptr_t)symbol, name);
    }
    return name;
}

const char *function_names_of_slot(struct function_names *names, uint64_t slot) {
    struct slot_target target;
    struct symbol local;
    if (!elf_plt_target(names->plt, slot, &target) || !binary_is_unchanged(names->binary))
        return NULL;
    if (!target.symbol && symbol_table_find(&names->table, target.address, &local) &&
        local.start == target.address)
        target.symbol = local.name;
    return target.symbol ? spell(names, target.symbol) : NULL;
}

static bool name_stub(struct function_names *names, uint64_t address, struct arena *arena,
                      struct profile_function *function) {
    struct plt_stub stub;
    const char *target =
        elf_plt_find(names->plt, address, &stub) ? function_names_of_slot(names, stub.slot) : NULL;
    if (target)
        *function = (struct profile_function){arena_printf(arena, "%s@plt", target), "", stub.start,
                                              stub.size};
    return target;
}

/* On x86 any byte that looks like a return counts, which errs towards giving no name. */
static bool may_return_before(const struct binary *binary, uint64_t start, uint64_t address) {
    uint8_t code[BARE_FUNCTION_LIMIT];
    size_t size = address - start;
    if (size > sizeof code || !binary_read(binary, start, code, size))
        return true;
    return binary_arch(binary) == ARCH_ARM64 ? memmem(code, size, "\xc0\x03\x5f\xd6", 4)
                                             : memchr(code, 0xc3, size);
}

/* A symbol without a size may be followed by functions without a symbol. Their entries in the
 * unwind table end it; where it has no entry either, so does its first return. */
static bool reaches(struct function_names *names, struct symbol *symbol, uint64_t address) {
    struct address_range entry = elf_functions_before(names->bounds, address);
    if (entry.start > symbol->start)
        return false;
    if (entry.end > symbol->start) {
        symbol->size = (uint32_t)MIN_OF(symbol->size, entry.end - symbol->start);
        return address < entry.end;
    }
    return names->has_locals || !may_return_before(names->binary, symbol->start, address);
}

static bool name_by_symbol(struct function_names *names, uint64_t address,
                           struct profile_function *function) {
    struct symbol symbol;
    if (!symbol_table_find(&names->table, address, &symbol) ||
        (symbol.flags & SYMBOL_UNSIZED &&
         !(reaches(names, &symbol, address) && binary_is_unchanged(names->binary))))
        return false;
    *function = (struct profile_function){spell(names, symbol.name), "", symbol.start, symbol.size};
    return true;
}

static const struct profile_function *learn_unnamed(struct function_names *names,
                                                    uint64_t address) {
    struct address_range entry = elf_functions_before(names->bounds, address);
    if (address >= entry.end || !binary_is_unchanged(names->binary))
        return NULL;
    const char *module = path_basename(binary_path(names->binary));
    struct profile_function function = {
        arena_printf(&names->spellings, "%s+0x%" PRIx64, module, entry.start), "", entry.start,
        entry.end - entry.start, FUNCTION_UNNAMED};
    const struct profile_function *kept = arena_copy(&names->spellings, &function, sizeof function);
    map_put_pointer(&names->unnamed, entry.start, kept);
    return kept;
}

static bool name_by_start(struct function_names *names, uint64_t address,
                          struct profile_function *function) {
    const struct profile_function *known =
        map_get_pointer(&names->unnamed, elf_functions_start_before(names->bounds, address));
    if (!known)
        known = learn_unnamed(names, address);
    if (!known || address - known->start >= known->size)
        return false;
    *function = *known;
    return true;
}

bool function_names_find(struct function_names *names, uint64_t address, struct arena *arena,
                         struct profile_function *function) {
    return name_stub(names, address, arena, function) || name_by_symbol(names, address, function) ||
           name_by_start(names, address, function);
}
