/* Reading the live VM. Whatever comes back may be junk. */
#ifndef PERCH_RUNTIME_HOTSPOT_REMOTE_H
#define PERCH_RUNTIME_HOTSPOT_REMOTE_H

#include "base/arena.h"
#include "base/cursor.h"
#include "base/map.h"

/* No structure that is read whole is larger. */
enum { STRUCT_SIZE_LIMIT = 512 };
enum { REMOTE_TEXT_SIZE = 128, REMOTE_PAGE_SIZE = 4096 };

/* A member of one of the VM's structures. Its size is 0 if this VM has no such member. */
struct field {
    uint64_t offset; /* for a static member, its address */
    uint8_t size;
};

/* A member of a structure that has been copied; 0 if it is not in there. */
uint64_t field_get(struct cursor copy, struct field field);
int64_t field_get_signed(struct cursor copy, struct field field);

/* A cursor over `bytes`, which has failed unless all of them could be read. */
struct cursor remote_read(int pid, uint64_t address, void *bytes, size_t size);
/* A member of the structure at `address`, or a static one if that is 0. It is 0 on failure. */
uint64_t remote_field(int pid, uint64_t address, struct field field);
uint64_t remote_word(int pid, uint64_t address);

/* Reads tables of many small things with few system calls, by keeping every page that it touches.
 * Zeroed but for the pid, it is empty. */
struct page_reader {
    int pid;
    struct map pages;
    struct arena arena;
};

uint64_t page_reader_word(struct page_reader *reader, uint64_t address);
/* Copies the string that the pointer at `address` leads to, cut short if need be; "" on failure. */
const char *page_reader_text(struct page_reader *reader, uint64_t address,
                             char text[REMOTE_TEXT_SIZE]);
void page_reader_free(struct page_reader *reader);

#endif
