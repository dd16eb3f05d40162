/* One running VM, and what has been learnt of it. */
#ifndef PERCH_RUNTIME_HOTSPOT_VM_H
#define PERCH_RUNTIME_HOTSPOT_VM_H

#include "base/intern.h"
#include "base/units.h"
#include "runtime/hotspot/layout.h"
#include "runtime/hotspot/tenure.h"
#include "runtime/runtime.h"

enum { CODE_HEAP_LIMIT = 8 };

/* No count tells of a redefined class, or of a foreign call's stub, being freed. */
#define TRUST_TIME (5 * SECOND)

struct code_heap {
    uint64_t start, end, segment_map;
    unsigned segment_shift;
};

/* What the VM frees, each by a count of its own. */
enum freeable { FREEABLE_CODE, FREEABLE_CLASSES, FREEABLE_COUNT };

struct watched_count {
    struct field terms[2]; /* static; the count is their sum */
    struct turnover history;
    struct moment moment; /* of the sample being walked */
};

struct blob_range {
    uint64_t start, end;
    struct blob *blob;
};

/* All of it is dropped at once, when it has grown large. */
struct vm_cache {
    struct arena arena;
    size_t size;
    struct intern_table texts;
    VEC(struct blob_range) blobs; /* sorted, and apart */
    struct map methods;           /* by address */
    struct map scopes;            /* by their blob's compile id and their offset */
    struct map call_sites;        /* the blob of each return address that has been named */
    struct map classes;           /* by the address of their constant pool */
    struct stub_list *stubs;
};

struct vm {
    int pid;
    struct runtime_host *host;
    struct vm_symbols symbols;
    struct layout layout;
    bool has_layout;
    bool gone; /* it has ended: only the cache is left */
    bool owes_inlining_note;

    struct code_heap heaps[CODE_HEAP_LIMIT];
    size_t heap_count;
    uint64_t interpreter_start, interpreter_end, call_stub_return;
    bool has_run_java; /* as a walk has shown; from then on, those three stay as they are */

    struct watched_count counts[FREEABLE_COUNT];
    struct vm_cache cache;
    struct code unknown_code;
};

enum vm_outcome { VM_OPEN, VM_NOT_READY, VM_UNREADABLE, VM_UNKNOWN_LAYOUT };

/* Needs the pid, the host and the symbols. Gives the reason for an unknown layout. */
enum vm_outcome vm_open(struct vm *vm, bool was_running, struct error *error);
void vm_close(struct vm *vm);

/* Reads a count afresh, and gives it. */
uint64_t vm_read_count(struct vm *vm, enum freeable what);
/* Makes `time` that of every look-up from now on. */
void vm_set_time(struct vm *vm, uint64_t time);
/* Whether a thing in the cache can be used for the sample as it is. If not, read it again. It is
 * trusted for at most `trust_time` after it was last read. */
bool vm_trusts(struct vm *vm, enum freeable what, struct tenure *tenure, uint64_t trust_time);
/* Between samples: keeps the counts' history dense and the cache small. */
void vm_tidy(struct vm *vm);

/* NULL if the address is not in the code cache. */
const struct code_heap *vm_heap_of(const struct vm *vm, uint64_t address);

static inline bool vm_in_interpreter(const struct vm *vm, uint64_t address) {
    return address >= vm->interpreter_start && address < vm->interpreter_end;
}

/* These last as long as the cache. */
ALLOCATES void *vm_allocate(struct vm *vm, size_t size);
const char *vm_keep_text(struct vm *vm, const char *text);
/* A copy of a range of the VM's memory; it has failed if that is absurdly large or unreadable. */
struct cursor vm_copy(struct vm *vm, uint64_t start, uint64_t end);

/* The description of every piece of Java code. */
#define JAVA_OBJECT ((struct profile_object){CODE_JIT, ARCH_X86_64, .name = "[java]"})

#endif
