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
    /* They stand in for the list, until an address lies outside them. */
    struct cached_table index, module_index;
    bool module_index_sought;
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

static bool read_list(struct kernel_symbols *symbols, struct error *error) {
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
    cached_table_release(&symbols->module_index);
    symbols->text = text;
    parse(symbols);
    return symbols->table.symbols.count ||
           error_set(error,
                     "%s hides the kernel's addresses: run as root, or allow them with "
                     "`sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1`",
                     symbols->path);
}

/* The list begins with the kernel proper. */
static void keep_index(const struct symbol_table *table) {
    size_t count = 0;
    while (count < table->symbols.count && !*kernel_symbol_module(&table->symbols.items[count]))
        count++;
    struct buffer key = kernel_index_key(KERNEL_PROPER);
    kernel_index_keep(KERNEL_PROPER, &key, table->symbols.items, count);
    vec_free(&key);
}

/* BPF programs and the trampolines of tracers are listed as if they were modules. */
static bool is_in_module(const struct symbol *symbol) {
    const char *module = kernel_symbol_module(symbol);
    return *module && !text_equal(module, "[bpf]") && !text_starts_with(module, "[__builtin__");
}

static int by_start(const void *a, const void *b) {
    return ORDER_OF(((const struct symbol *)a)->start, ((const struct symbol *)b)->start);
}

static void keep_module_index(const struct symbol_table *table, const struct buffer *key) {
    VEC(struct symbol) in_modules = {0};
    vec_each (symbol, &table->symbols)
        if (is_in_module(symbol))
            vec_push(&in_modules, *symbol);
    vec_sort(&in_modules, by_start);
    kernel_index_keep(KERNEL_MODULES, key, in_modules.items, in_modules.count);
    vec_free(&in_modules);
}

static bool is_live(const struct kernel_symbols *symbols) {
    return text_equal(symbols->path, LIVE_KERNEL_SYMBOLS);
}

static bool load(struct kernel_symbols *symbols, struct error *error) {
    bool lacks_index = is_live(symbols) && !symbols->module_index.bytes;
    struct buffer key = lacks_index ? kernel_index_key(KERNEL_MODULES) : (struct buffer){0};
    bool loaded = read_list(symbols, error);
    if (loaded && key.count)
        keep_module_index(&symbols->table, &key);
    vec_free(&key);
    return loaded;
}

struct kernel_symbols *kernel_symbols_load(const char *path, struct error *error) {
    struct kernel_symbols *symbols = xcalloc(1, sizeof *symbols);
    symbols->path = xstrdup(path);
    symbols->reload_after = SECOND;
    if (is_live(symbols) && (symbols->index = kernel_index_find(KERNEL_PROPER)).bytes)
        return symbols;
    if (!load(symbols, error)) {
        kernel_symbols_free(symbols);
        return NULL;
    }
    if (is_live(symbols))
        keep_index(&symbols->table);
    return symbols;
}

void kernel_symbols_free(struct kernel_symbols *symbols) {
    if (!symbols)
        return;
    symbol_table_free(&symbols->table);
    cached_table_release(&symbols->index);
    cached_table_release(&symbols->module_index);
    vec_free(&symbols->text);
    arena_free(&symbols->answer);
    free(symbols->path);
    free(symbols);
}

/* Code that was loaded since the list was read may lie between one module and the next. */
static bool ends_for_certain(const struct symbol_table *table, const struct symbol *symbol) {
    const char *module = kernel_symbol_module(symbol);
    const struct symbol *next = symbol_table_after(table, symbol->start);
    return symbol->size < FUNCTION_LIMIT && next &&
           text_equal(kernel_symbol_module(next), module) && !text_equal(module, "[bpf]");
}

static bool find_in_index(struct kernel_symbols *symbols, struct cached_table index,
                          uint64_t address, struct symbol *symbol) {
    symbols->table.symbols.count = 0;
    kernel_index_around(index, address, FUNCTION_LIMIT, &symbols->table);
    return symbol_table_find(&symbols->table, address, symbol);
}

/* What follows a module's last function may have changed, so that is left to the list. */
static bool look_up_in_modules(struct kernel_symbols *symbols, uint64_t address,
                               struct symbol *symbol) {
    if (!symbols->index.bytes)
        return false;
    if (!symbols->module_index_sought)
        symbols->module_index = kernel_index_find(KERNEL_MODULES);
    symbols->module_index_sought = true;
    return symbols->module_index.bytes &&
           find_in_index(symbols, symbols->module_index, address, symbol) &&
           ends_for_certain(&symbols->table, symbol) &&
           !(symbol_table_after(&symbols->table, symbol->start)->flags & SYMBOL_BOUNDARY);
}

static bool look_up(struct kernel_symbols *symbols, uint64_t address, struct symbol *symbol) {
    if (symbols->index.bytes ? !find_in_index(symbols, symbols->index, address, symbol)
                             : !symbol_table_find(&symbols->table, address, symbol))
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
    if (!look_up(symbols, address, &symbol) && !look_up_in_modules(symbols, address, &symbol) &&
        !(reload(symbols) && look_up(symbols, address, &symbol)))
        return false;
    arena_free(&symbols->answer);
    const char *name = demangle(&symbols->answer, symbol.name);
    *function = (struct profile_function){name, "", symbol.start, symbol.size};
    if (*kernel_symbol_module(&symbol)) {
        function->name =
            arena_printf(&symbols->answer, "%s %s", name, kernel_symbol_module(&symbol));
        function->short_name = name;
    }
    return true;
}
