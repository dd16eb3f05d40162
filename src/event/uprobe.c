/* uprobe:FILE:FUNCTION. The kernel writes a trap into the running program, so a probe goes only
 * where an instruction is sure to begin: at the start of a function. */
#include "base/text.h"
#include "event/find_binary.h"
#include "event/nearest.h"
#include "event/pmu.h"
#include "event/spelling.h"
#include "object/debug_file.h"
#include "object/demangle.h"
#include "object/elf_binary.h"
#include "object/elf_symbols.h"

#include <gelf.h>
#include <inttypes.h>

struct search {
    const char *path, *function;
    Elf *elf, *debug_elf; /* the second has what was stripped from the first; or NULL */
    struct symbol_table table;
    struct arena texts;
    VEC(struct symbol) matches; /* demangled, one for each address */
};

/* A C++ function may be named without its parameters, and a Rust one without its hash. */
static bool is_called(const char *full_name, const char *wanted) {
    if (!text_starts_with(full_name, wanted))
        return false;
    const char *rest = full_name + strlen(wanted);
    bool is_hash = text_starts_with(rest, "::h") && strlen(rest) == strlen("::h") + 16;
    bool is_part = strstr(rest, ".cold") || strstr(rest, ".part.") || strstr(rest, ")::");
    return !*rest || is_hash || ((*rest == '(' || text_starts_with(rest, "[abi:")) && !is_part);
}

static void add_match(struct search *search, struct symbol symbol) {
    vec_each (match, &search->matches)
        if (match->start == symbol.start)
            return;
    vec_push(&search->matches, symbol);
}

static void find_matches(struct search *search, uint32_t unwanted_flags) {
    vec_each (symbol, &search->table.symbols) {
        if (symbol->flags & unwanted_flags)
            continue;
        struct symbol named = *symbol;
        named.name = demangle(&search->texts, symbol->name);
        if (text_equal(symbol->name, search->function) || is_called(named.name, search->function))
            add_match(search, named);
    }
}

static bool fail_unknown(struct search *search, struct error *error) {
    if (strchr(search->function, '+') || text_starts_with(search->function, "0x"))
        return error_usage(error,
                           "name a function: a probe inside an instruction would corrupt the "
                           "program (mem:ADDRESS:x counts any address safely)");
    string_vec names = {0};
    vec_each (symbol, &search->table.symbols) {
        const char *name = demangle(&search->texts, symbol->name);
        if (!(symbol->flags & SYMBOL_LABEL))
            vec_push(&names, xstrndup(name, strcspn(name, "(")));
    }
    char *advice = nearest_advice(search->function, &names, "; it may be inlined or stripped");
    error_fill(error, 0, true, "%s has no function '%s'%s", search->path, search->function, advice);
    free(advice);
    string_vec_free(&names);
    return false;
}

static bool table_has_indirect(Elf_Scn *section, uint64_t address) {
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 1; data && gelf_getsym(data, i, &symbol); i++)
        if (symbol.st_value == address && GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC)
            return true;
    return false;
}

/* Such a symbol marks the code that picks an implementation at start-up, not the implementation. */
static bool is_indirect(Elf *elf, uint64_t address) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) &&
            (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM) &&
            table_has_indirect(section, address))
            return true;
    return false;
}

static bool find_offset(Elf *elf, uint64_t address, __u64 *offset) {
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
            address - segment.p_vaddr < segment.p_filesz) {
            *offset = address - segment.p_vaddr + segment.p_offset;
            return true;
        }
    }
    return false;
}

/* Overloads are told apart by their parameters, and static functions of one name by address. */
static char *name_of(const struct search *search, const struct symbol *match, const char *base) {
    if (search->matches.count == 1)
        return xstrdup(base);
    int file_length = (int)(search->function - base);
    vec_each (other, &search->matches)
        if (other != match && text_equal(other->name, match->name))
            return xasprintf("%.*s%s@%#" PRIx64, file_length, base, match->name, match->start);
    return xasprintf("%.*s%s", file_length, base, match->name);
}

static bool add_probe(const struct search *search, const struct symbol *match, const char *base,
                      event_list *events, struct error *error) {
    if (is_indirect(search->elf, match->start) || is_indirect(search->debug_elf, match->start))
        return error_usage(error,
                           "%s only chooses an implementation at start-up; probe the one that a "
                           "profile names",
                           match->name);
    struct event *event = event_list_add(events, name_of(search, match, base), 0, 0);
    if (!pmu_adopt("uprobe", event))
        return error_set(error, "this kernel was built without uprobes (CONFIG_UPROBE_EVENTS)");
    event->probe = xstrdup(search->path);
    event->attr.uprobe_path = (uintptr_t)event->probe;
    return find_offset(search->elf, match->start, &event->attr.probe_offset) ||
           error_set(error, "%s holds no code for %s", search->path, match->name);
}

static bool add_probes(struct search *search, const char *base, event_list *events,
                       struct error *error) {
    if (search->elf)
        elf_symbols_read(search->elf, &search->table);
    if (search->debug_elf)
        elf_symbols_read(search->debug_elf, &search->table);
    /* A mere label may mark data among the code. */
    find_matches(search, SYMBOL_LABEL | SYMBOL_OLD_VERSION);
    if (!search->matches.count)
        find_matches(search, SYMBOL_LABEL);
    vec_each (match, &search->matches)
        if (!add_probe(search, match, base, events, error))
            return false;
    return search->matches.count || fail_unknown(search, error);
}

static bool probe_binary(const struct binary *binary, const char *base, const char *function,
                         event_list *events, struct error *error) {
    /* Only a build ID makes sure that its addresses are this binary's. */
    struct binary *debug = *binary_build_id(binary) ? debug_file_open(binary, NULL) : NULL;
    struct search search = {binary_path(binary), function, binary_begin_elf(binary),
                            debug ? binary_begin_elf(debug) : NULL};
    bool added = add_probes(&search, base, events, error);
    vec_free(&search.matches);
    arena_free(&search.texts);
    symbol_table_free(&search.table);
    elf_end(search.debug_elf);
    binary_free(debug);
    elf_end(search.elf);
    return added;
}

static bool probe_spelled(const char *base, event_list *events, struct error *error) {
    const char *file = base + strlen("uprobe:"), *colon = strchr(file, ':');
    if (!colon || colon == file || !colon[1])
        return error_usage(error, "a probe is uprobe:FILE:FUNCTION, such as uprobe:libc:malloc");
    char *name = xstrndup(file, (size_t)(colon - file));
    struct binary *binary = find_binary(name, error);
    bool added = binary && probe_binary(binary, base, colon + 1, events, error);
    binary_free(binary);
    free(name);
    return added;
}

enum lookup lookup_uprobe(const struct spelling *spelling, event_list *events,
                          struct error *error) {
    if (text_starts_with(spelling->base, "uretprobe:"))
        return lookup_outcome(
            error_usage(error, "not supported: a return probe rewrites the stack, which crashes Go "
                               "programs and C++ exceptions; uprobe: counts the same calls"));
    if (!text_starts_with(spelling->base, "uprobe:"))
        return LOOKUP_ABSENT;
    return lookup_outcome(probe_spelled(spelling->base, events, error));
}
