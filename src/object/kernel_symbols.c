#include "object/kernel_symbols.h"

#include "base/arena.h"
#include "base/text.h"
#include "object/demangle.h"
#include "object/kernel_index.h"
#include "os/clock.h"
#include "os/file.h"

/* The list has no sizes. Where the next symbol is not of the same module, it tells nothing. */
enum { FUNCTION_LIMIT = 1 << 20, LAST_FUNCTION_LIMIT = 16 * 1024 };

struct kernel_symbols {
    char *path;
    struct buffer text; /* holds each name, and after its NUL its module or "" */
    struct symbol_table table;
    struct cached_table index; /* stands in for the list, until an address lies outside it */
    uint64_t loaded_at, reload_after;
    struct arena answer;
};

static uint64_t parse_address(char **text) {
    uint64_t address = 0;
    for (;; ++*text) {
        unsigned digit = (unsigned char)**text - '0', letter = (unsigned char)**text - 'a';
        if (digit > 9 && letter > 5)
            return address;
        address = address << 4 | (digit <= 9 ? digit : letter + 10);
    }
}

/* Such as _etext and __sched_text_start. */
static bool marks_section(const char *name) {
    return name[0] == '_' && strstr(name, "text") &&
           (name[1] == '_'
                ? text_ends_with(name, "_text_start") || text_ends_with(name, "_text_end")
                : text_ends_with(name, "text"));
}

static uint32_t flags_of(char type, const char *name) {
    if (!strchr("tTwW", type) || name[0] == '$' || marks_section(name))
        return SYMBOL_BOUNDARY;
    return SYMBOL_UNSIZED | (type == 't' ? SYMBOL_LOCAL : type == 'T' ? 0 : SYMBOL_WEAK);
}

/* A line is "ADDRESS TYPE NAME", and for a module "\t[MODULE]". */
static void parse_line(struct symbol_table *table, char *line, const char *end) {
    uint64_t address = parse_address(&line);
    if (!address || end - line < 4 || line[0] != ' ' || line[2] != ' ')
        return;
    char *name = line + 3, *tab = memchr(name, '\t', (size_t)(end - name));
    if (tab)
        *tab = '\0';
    symbol_table_add(table,
                     (struct symbol){address, name, FUNCTION_LIMIT, flags_of(line[1], name)});
}

static void parse(struct kernel_symbols *symbols) {
    buffer_append(&symbols->text, "\n", 2);
    char *line = (char *)symbols->text.items;
    for (char *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        parse_line(&symbols->table, line, end);
    }
}

static bool load(struct kernel_symbols *symbols, struct error *error) {
    symbols->loaded_at = clock_monotonic();
    symbols->reload_after *= 2;
    struct buffer text = {0};
    if (!file_read(symbols->path, 256 * MIB, &text, error)) {
        vec_free(&text);
        return false;
    }
    vec_free(&symbols->text);
    symbol_table_free(&symbols->table);
    cached_table_release(&symbols->index);
    symbols->text = text;
    parse(symbols);
    return symbols->table.symbols.count ||
           error_set(error,
                     "%s hides the kernel's addresses: run as root, or allow them with "
                     "`sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1`",
                     symbols->path);
}

/* "[name]", or "" for the kernel proper, where the next line follows the name. */
static const char *module_of(const struct symbol *symbol) {
    const char *after = symbol->name + strlen(symbol->name) + 1;
    return after[0] == '[' ? after : "";
}

/* The list begins with the kernel proper. */
static void keep_index(const struct symbol_table *table) {
    size_t count = 0;
    while (count < table->symbols.count && !*module_of(&table->symbols.items[count]))
        count++;
    kernel_index_keep(table->symbols.items, count);
}

struct kernel_symbols *kernel_symbols_load(const char *path, struct error *error) {
    struct kernel_symbols *symbols = xcalloc(1, sizeof *symbols);
    symbols->path = xstrdup(path);
    symbols->reload_after = SECOND;
    bool is_live = text_equal(path, LIVE_KERNEL_SYMBOLS);
    if (is_live && (symbols->index = kernel_index_find()).bytes)
        return symbols;
    if (!load(symbols, error)) {
        kernel_symbols_free(symbols);
        return NULL;
    }
    if (is_live)
        keep_index(&symbols->table);
    return symbols;
}

void kernel_symbols_free(struct kernel_symbols *symbols) {
    if (!symbols)
        return;
    symbol_table_free(&symbols->table);
    cached_table_release(&symbols->index);
    vec_free(&symbols->text);
    arena_free(&symbols->answer);
    free(symbols->path);
    free(symbols);
}

/* Code that was loaded since the list was read may lie between one module and the next. */
static bool ends_for_certain(const struct symbol_table *table, const struct symbol *symbol) {
    const char *module = module_of(symbol);
    const struct symbol *next = symbol_table_after(table, symbol->start);
    return symbol->size < FUNCTION_LIMIT && next && text_equal(module_of(next), module) &&
           !text_equal(module, "[bpf]");
}

static bool look_up(struct kernel_symbols *symbols, uint64_t address, struct symbol *symbol) {
    if (symbols->index.bytes) {
        symbols->table.symbols.count = 0;
        kernel_index_around(symbols->index, address, FUNCTION_LIMIT, &symbols->table);
    }
    if (!symbol_table_find(&symbols->table, address, symbol))
        return false;
    if (!ends_for_certain(&symbols->table, symbol))
        symbol->size = MIN_OF(symbol->size, LAST_FUNCTION_LIMIT);
    return address - symbol->start < symbol->size;
}

/* Modules and BPF programs come and go. The list is dear, so each reading doubles the wait. */
static bool reload(struct kernel_symbols *symbols) {
    bool is_due =
        !symbols->loaded_at || clock_monotonic() - symbols->loaded_at >= symbols->reload_after;
    return is_due && load(symbols, NULL);
}

bool kernel_symbols_find(struct kernel_symbols *symbols, uint64_t address,
                         struct profile_function *function) {
    struct symbol symbol;
    if (!look_up(symbols, address, &symbol) &&
        !(reload(symbols) && look_up(symbols, address, &symbol)))
        return false;
    arena_free(&symbols->answer);
    const char *name = demangle(&symbols->answer, symbol.name);
    *function = (struct profile_function){name, "", symbol.start, symbol.size};
    if (*module_of(&symbol)) {
        function->name = arena_printf(&symbols->answer, "%s %s", name, module_of(&symbol));
        function->short_name = name;
    }
    return true;
}
