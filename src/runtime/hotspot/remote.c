#include "runtime/hotspot/remote.h"

#include "os/process_memory.h"

enum { PAGE_LIMIT = 4096 };

uint64_t field_get(struct cursor copy, struct field field) {
    copy = cursor_at(copy, field.offset);
    return cursor_uint(&copy, field.size);
}

int64_t field_get_signed(struct cursor copy, struct field field) {
    uint64_t sign = field.size ? UINT64_C(1) << (8 * field.size - 1) : 0;
    return (int64_t)((field_get(copy, field) ^ sign) - sign);
}

struct cursor remote_read(int pid, uint64_t address, void *bytes, size_t size) {
    struct cursor cursor = cursor_over(bytes, size);
    if (size && process_memory_read(pid, address, bytes, size) != size)
        cursor_fail(&cursor);
    return cursor;
}

uint64_t remote_field(int pid, uint64_t address, struct field field) {
    uint8_t bytes[sizeof(uint64_t)];
    struct cursor cursor = remote_read(pid, address + field.offset, bytes, field.size);
    return cursor_uint(&cursor, field.size);
}

uint64_t remote_word(int pid, uint64_t address) {
    return remote_field(pid, address, (struct field){0, sizeof(uint64_t)});
}

static uint8_t byte_at(struct page_reader *reader, uint64_t address) {
    uint64_t start = address - address % REMOTE_PAGE_SIZE;
    uint8_t *page = map_get_pointer(&reader->pages, start);
    if (!page && reader->pages.count < PAGE_LIMIT) {
        page = arena_alloc(&reader->arena, REMOTE_PAGE_SIZE);
        process_memory_read(reader->pid, start, page, REMOTE_PAGE_SIZE);
        map_put_pointer(&reader->pages, start, page);
    }
    return page ? page[address - start] : 0;
}

uint64_t page_reader_word(struct page_reader *reader, uint64_t address) {
    uint64_t word = 0;
    for (unsigned i = 0; i < sizeof word; i++)
        word |= (uint64_t)byte_at(reader, address + i) << 8 * i;
    return word;
}

const char *page_reader_text(struct page_reader *reader, uint64_t address,
                             char text[REMOTE_TEXT_SIZE]) {
    uint64_t start = page_reader_word(reader, address);
    size_t length = 0;
    while (length < REMOTE_TEXT_SIZE - 1 && (text[length] = (char)byte_at(reader, start + length)))
        length++;
    text[length] = '\0';
    return text;
}

void page_reader_free(struct page_reader *reader) {
    map_free(&reader->pages);
    arena_free(&reader->arena);
}
