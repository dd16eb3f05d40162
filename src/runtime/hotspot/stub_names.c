#include "runtime/hotspot/stub_names.h"

enum { STUB_LIMIT = 4096 };

/* The words of an entry in the VM's list, which its tables do not describe. */
enum { ENTRY_NEXT, ENTRY_GROUP, ENTRY_NAME, ENTRY_BEGIN, ENTRY_END };

struct stub_list {
    struct stub_list *next;
    uint64_t entry, start, end;
    const char *name;
};

static uint64_t word_of(uint64_t entry, unsigned index) {
    return entry + index * sizeof(uint64_t);
}

/* The VM adds to the front of its list. An entry has no end while its stub is being made. */
static void read_new_stubs(struct vm *vm) {
    struct page_reader reader = {vm->pid};
    struct stub_list *known = vm->cache.stubs, **link = &vm->cache.stubs;
    uint64_t entry = remote_word(vm->pid, vm->symbols.stub_list);
    for (size_t i = 0; i < STUB_LIMIT && entry && !(known && entry == known->entry); i++) {
        char name[REMOTE_TEXT_SIZE];
        struct stub_list stub = {known, entry,
                                 page_reader_word(&reader, word_of(entry, ENTRY_BEGIN)),
                                 page_reader_word(&reader, word_of(entry, ENTRY_END))};
        if (stub.start < stub.end && *page_reader_text(&reader, word_of(entry, ENTRY_NAME), name)) {
            stub.name = vm_keep_text(vm, name);
            *link = memcpy(vm_allocate(vm, sizeof stub), &stub, sizeof stub);
            link = &(*link)->next;
        }
        entry = page_reader_word(&reader, word_of(entry, ENTRY_NEXT));
    }
    page_reader_free(&reader);
}

/* Some stubs have others inside them; the innermost is the latest, and so comes first. */
static const struct stub_list *find_stub(const struct blob *blob, uint64_t address) {
    const struct stub_list *stub = blob->vm->cache.stubs;
    for (size_t i = 0; stub && i < STUB_LIMIT; stub = stub->next, i++)
        if (stub->start >= blob->code_start && stub->start <= address && address < stub->end &&
            stub->end <= blob->code_end)
            return stub;
    return NULL;
}

size_t stub_name(struct code *code, uint64_t offset, const struct profile_location **locations) {
    struct blob *blob = CONTAINER_OF(code, struct blob, code);
    if (blob->vm->symbols.stub_list && !blob->vm->gone)
        read_new_stubs(blob->vm);
    const struct stub_list *stub = find_stub(blob, blob->code_start + offset);
    struct profile_function function = {blob->name, blob->name, 0,
                                        blob->code_end - blob->code_start};
    if (stub)
        function = (struct profile_function){stub->name, stub->name, stub->start - blob->code_start,
                                             stub->end - stub->start};
    blob->named = (struct profile_location){function};
    *locations = &blob->named;
    return 1;
}
