/* An index is a count, that many entries, and their names. */
#include "object/kernel_index.h"

#include "base/search.h"
#include "base/text.h"
#include "os/file.h"

#include <unistd.h>

#define KIND "kernel"

enum { LAYOUT_VERSION = 1, HEAD_SIZE = 512 };

struct entry {
    uint64_t start;
    uint32_t name, flags;
};

/* The head of the list holds the addresses as this process may see them now. Empty on failure. */
static struct buffer make_key(void) {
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

struct cached_table kernel_index_find(void) {
    struct buffer key = make_key();
    struct cached_table index = {0};
    if (key.count)
        index = table_cache_find(KIND, cursor_over(key.items, key.count));
    vec_free(&key);
    return index;
}

static bool is_in_order(const struct symbol *symbols, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (symbols[i - 1].start > symbols[i].start)
            return false;
    return true;
}

static struct buffer encode(const struct symbol *symbols, uint64_t count) {
    struct buffer index = {0};
    buffer_append(&index, &count, sizeof count);
    vec_resize(&index, index.count + count * sizeof(struct entry));
    for (size_t i = 0; i < count; i++) {
        struct entry entry = {symbols[i].start, (uint32_t)index.count, symbols[i].flags};
        memcpy(index.items + sizeof count + i * sizeof entry, &entry, sizeof entry);
        buffer_append_text(&index, symbols[i].name);
        buffer_append(&index, "\0", 2);
    }
    return index;
}

void kernel_index_keep(const struct symbol *symbols, size_t count) {
    struct buffer key = make_key();
    if (key.count && count && is_in_order(symbols, count)) {
        struct buffer index = encode(symbols, count);
        table_cache_keep(KIND, cursor_over(key.items, key.count),
                         cursor_over(index.items, index.count));
        vec_free(&index);
    }
    vec_free(&key);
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
