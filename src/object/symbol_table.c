#include "object/symbol_table.h"

#include "base/search.h"
#include "base/text.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

void symbol_table_add(struct symbol_table *table, struct symbol symbol) {
    vec_push(&table->symbols, symbol);
    free(table->reach);
    table->reach = NULL;
}

static void sort_by_digit(const struct symbol *from, struct symbol *to, size_t count,
                          unsigned shift) {
    size_t places[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        places[(from[i].start >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        places[digit] += places[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[places[(from[i].start >> shift) % DIGITS]++] = from[i];
}

/* A radix sort over the bits that differ: large libraries have 100,000 symbols in hash order. */
static void sort(struct symbol_table *table) {
    size_t count = table->symbols.count;
    struct symbol *symbols = table->symbols.items;
    uint64_t differing = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        differing |= symbols[i].start ^ symbols[0].start;
        sorted &= symbols[i - 1].start <= symbols[i].start;
    }
    if (sorted)
        return;
    struct symbol *spare = xreallocarray(NULL, count, sizeof *spare);
    for (unsigned shift = 0; shift < 64 && differing >> shift; shift += DIGIT_BITS) {
        sort_by_digit(symbols, spare, count, shift);
        struct symbol *result = spare;
        spare = symbols;
        symbols = result;
    }
    free(spare);
    table->symbols.items = symbols;
    table->symbols.capacity = count;
}

static bool is_sized(const struct symbol *symbol) {
    return !(symbol->flags & (SYMBOL_UNSIZED | SYMBOL_BOUNDARY));
}

static void prepare(struct symbol_table *table) {
    sort(table);
    table->reach = xreallocarray(NULL, table->symbols.count + 1, sizeof *table->reach);
    uint64_t reach = 0;
    for (size_t i = 0; i < table->symbols.count; i++) {
        const struct symbol *symbol = &table->symbols.items[i];
        if (is_sized(symbol))
            reach = MAX_OF(reach, symbol->start + symbol->size);
        table->reach[i] = reach;
    }
}

/* Lower is better. C libraries export `read` as a weak alias of `__read`, so underscores count for
 * more than weakness does. The vDSO's prefix tells its functions from the library's own. */
static uint64_t obscurity(const struct symbol *symbol) {
    uint64_t underscores =
        text_starts_with(symbol->name, "__vdso_") ? 0 : MIN_OF(strspn(symbol->name, "_"), 7);
    uint64_t length = MIN_OF(strcspn(symbol->name, "@"), UINT32_MAX);
    return (uint64_t)(symbol->flags & ~SYMBOL_WEAK) << 40 | underscores << 33 |
           (uint64_t)(symbol->flags & SYMBOL_WEAK) << 32 | length;
}

static const struct symbol *better(const struct symbol *a, const struct symbol *b) {
    if (!a)
        return b;
    int order = ORDER_OF(obscurity(a), obscurity(b));
    return (order ? order : strcmp(a->name, b->name)) <= 0 ? a : b;
}

static size_t count_up_to(const struct symbol_table *table, uint64_t address) {
    return COUNT_WHILE(table->symbols.count, i, table->symbols.items[i].start <= address);
}

/* The best of the last symbols before index `end` that cover the address. */
static const struct symbol *last_covering(const struct symbol_table *table, size_t end,
                                          uint64_t address) {
    bool sized = table->reach[end - 1] > address;
    const struct symbol *best = NULL, *last = &table->symbols.items[end - 1];
    for (size_t i = end; i-- > 0;) {
        const struct symbol *symbol = &table->symbols.items[i];
        if (best ? symbol->start != best->start : !sized && symbol->start != last->start)
            break;
        if (is_sized(symbol) == sized && address - symbol->start < symbol->size)
            best = better(best, symbol);
    }
    return best;
}

/* An unsized symbol at or inside a sized one is a label of it, and ends with it. */
static bool is_inner_label(const struct symbol_table *table, size_t end,
                           const struct symbol *symbol) {
    return !is_sized(symbol) && table->reach[end - 1] > symbol->start;
}

bool symbol_table_find(struct symbol_table *table, uint64_t address, struct symbol *found) {
    if (!table->reach)
        prepare(table);
    size_t end = count_up_to(table, address);
    const struct symbol *symbol = end ? last_covering(table, end, address) : NULL;
    if (!symbol || symbol->flags & SYMBOL_BOUNDARY || is_inner_label(table, end, symbol))
        return false;
    *found = *symbol;
    if (!is_sized(symbol) && end < table->symbols.count)
        found->size = MIN_OF(symbol->size, table->symbols.items[end].start - symbol->start);
    return true;
}

const struct symbol *symbol_table_after(const struct symbol_table *table, uint64_t address) {
    size_t next = count_up_to(table, address);
    return next < table->symbols.count ? &table->symbols.items[next] : NULL;
}

void symbol_table_free(struct symbol_table *table) {
    vec_free(&table->symbols);
    free(table->reach);
    table->reach = NULL;
}
