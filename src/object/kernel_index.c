/* An index is a count, that many entries, and their names. */
#include "object/kernel_index.h"

#include "base/search.h"
#include "base/text.h"
#include "base/units.h"
#include "os/file.h"
#include "os/file_facts.h"

#include <inttypes.h>
#include <unistd.h>

static const char *const kinds[] = {[KERNEL_PROPER] = "kernel", [KERNEL_MODULES] = "modules"};

enum { LAYOUT_VERSION = 1, HEAD_SIZE = 512 };

struct entry {
    uint64_t start;
    uint32_t name, flags;
};

/* The head of the list holds the addresses as this process may see them now. Empty on failure. */
static struct buffer boot_key(void) {
    struct buffer key = {0};
    char *boot = file_read_line("/proc/sys/kernel/random/boot_id"), head[HEAD_SIZE];
    int fd = file_open_regular(LIVE_KERNEL_SYMBOLS);
    if (boot && fd >= 0 && file_read_at(fd, 0, head, sizeof head) == sizeof head) {
        buffer_printf(&key, "%d %s %s ", LAYOUT_VERSION, PERCH_VERSION, boot);
        buffer_append(&key, head, sizeof head);
    }
    if (fd >= 0)
        close(fd);
    free(boot);
    return key;
}

/* A line is "NAME SIZE USES USERS STATE ADDRESS". A module that is rebuilt and loaded again may
 * have the same line, but its folder is new. */
static bool add_module(struct buffer *key, const char *line) {
    const char *place = strstr(line, " Live ");
    char *folder = xasprintf("/sys/module/%.*s", (int)strcspn(line, " "), line);
    uint64_t inode = file_facts_at(folder).inode;
    if (place && inode)
        buffer_printf(key, "%s %" PRIu64 "%s\n", folder, inode, place);
    free(folder);
    return place && inode;
}

static bool add_modules(struct buffer *key) {
    struct buffer list = {0};
    bool known = file_read("/proc/modules", MIB, &list, NULL) && list.count;
    char *rest;
    for (char *line = strtok_r(buffer_text(&list), "\n", &rest); known && line;
         line = strtok_r(NULL, "\n", &rest))
        known = add_module(key, line);
    vec_free(&list);
    return known;
}

struct buffer kernel_index_key(enum kernel_part part) {
    struct buffer key = boot_key();
    if (key.count && part == KERNEL_MODULES && !add_modules(&key))
        vec_free(&key);
    return key;
}

struct cached_table kernel_index_find(enum kernel_part part) {
    struct buffer key = kernel_index_key(part);
    struct cached_table index = {0};
    if (key.count)
        index = table_cache_find(kinds[part], cursor_over(key.items, key.count));
    vec_free(&key);
    return index;
}

static bool is_in_order(const struct symbol *symbols, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (symbols[i - 1].start > symbols[i].start)
            return false;
    return true;
}

const char *kernel_symbol_module(const struct symbol *symbol) {
    const char *after = symbol->name + strlen(symbol->name) + 1;
    return after[0] == '[' ? after : "";
}

static struct buffer encode(const struct symbol *symbols, uint64_t count) {
    struct buffer index = {0};
    buffer_append(&index, &count, sizeof count);
    vec_resize(&index, index.count + count * sizeof(struct entry));
    for (size_t i = 0; i < count; i++) {
        struct entry entry = {symbols[i].start, (uint32_t)index.count, symbols[i].flags};
        memcpy(index.items + sizeof count + i * sizeof entry, &entry, sizeof entry);
        buffer_append_text(&index, symbols[i].name);
        vec_push(&index, 0);
        buffer_append_text(&index, kernel_symbol_module(&symbols[i]));
        vec_push(&index, 0);
    }
    return index;
}

static bool still_holds(enum kernel_part part, const struct buffer *key) {
    struct buffer now = kernel_index_key(part);
    bool same = now.count && now.count == key->count && !memcmp(now.items, key->items, now.count);
    vec_free(&now);
    return same;
}

void kernel_index_keep(enum kernel_part part, const struct buffer *key,
                       const struct symbol *symbols, size_t count) {
    if (!count || !is_in_order(symbols, count) || !still_holds(part, key))
        return;
    struct buffer index = encode(symbols, count);
    table_cache_keep(kinds[part], cursor_over(key->items, key->count),
                     cursor_over(index.items, index.count));
    vec_free(&index);
}

static size_t count_up_to(const struct entry *entries, size_t count, uint64_t address) {
    return COUNT_WHILE(count, i, entries[i].start <= address);
}

/* Those are the aliases at the last start up to the address, and the symbol that ends them. */
void kernel_index_around(struct cached_table index, uint64_t address, uint32_t size,
                         struct symbol_table *table) {
    uint64_t count;
    memcpy(&count, index.bytes, sizeof count);
    const struct entry *entries = (const void *)(index.bytes + sizeof count);
    size_t next = count_up_to(entries, count, address), first = next;
    while (first && entries[first - 1].start == entries[next - 1].start)
        first--;
    for (size_t i = first; i <= next && i < count; i++)
        symbol_table_add(table, (struct symbol){entries[i].start,
                                                (const char *)index.bytes + entries[i].name, size,
                                                entries[i].flags});
}
