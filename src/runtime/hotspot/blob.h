/* One lifetime of one piece of the code cache: a compiled method, or some of the VM's stubs. */
#ifndef PERCH_RUNTIME_HOTSPOT_BLOB_H
#define PERCH_RUNTIME_HOTSPOT_BLOB_H

#include "runtime/hotspot/vm.h"

/* What a compiled method has besides. */
struct compiled {
    uint64_t method;
    uint32_t id;
    uint64_t stubs;              /* where its own code ends and its trampolines begin */
    uint64_t deopt_handlers[2];  /* a frame that awaits deoptimisation returns to one of these, */
    uint64_t original_pc_offset; /* and has its real return address here */
    struct cursor pcs, scopes, methods;
    size_t pc_count;
};

struct blob {
    struct code code; /* offsets count from `code_start` */
    struct tenure tenure;
    struct vm *vm;
    uint64_t start, end, code_start, code_end;
    uint64_t frame_size;     /* in bytes, with the return address; 0 if it is not fixed */
    uint64_t frame_complete; /* the end of the prologue */
    uint64_t name_address;
    const char *name; /* NULL for a compiled method */
    struct compiled compiled;

    struct cursor machine_code; /* read when it is first needed */
    uint64_t machine_code_time;
    uint32_t leaf_samples;
    struct profile_location named;
};

static inline bool blob_is_compiled(const struct blob *blob) {
    return !blob->name;
}

static inline bool blob_is_deopt_handler(const struct blob *blob, uint64_t address) {
    return address == blob->compiled.deopt_handlers[0] ||
           address == blob->compiled.deopt_handlers[1];
}

/* Reads what tells the blob at `start` from any other that has been there. */
bool blob_read_header(struct vm *vm, uint64_t start, struct blob *blob,
                      uint8_t header[STRUCT_SIZE_LIMIT]);
bool blob_is_same(const struct blob *a, const struct blob *b);
/* Reads the rest, but for its machine code. */
bool blob_read_rest(struct blob *blob, const uint8_t header[STRUCT_SIZE_LIMIT]);

/* Its code from `code_start` on; empty if that could not be read while the blob was there. */
struct cursor blob_machine_code(struct blob *blob);
/* Some blobs gain stubs as the VM runs. True if the code was older than `time` and is no longer. */
bool blob_refresh_machine_code(struct blob *blob, uint64_t time);

#endif
