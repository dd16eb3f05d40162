/* For the symbolizer of an object format, which embeds a `struct symbolizer`. */
#ifndef PERCH_OBJECT_SYMBOLIZER_KIND_H
#define PERCH_OBJECT_SYMBOLIZER_KIND_H

#include "base/vec.h"
#include "object/symbolizer.h"

struct symbolizer {
    const struct symbolizer_kind *kind;
    const struct binary *binary;
    struct debug_server *server;
    struct error trouble; /* what callees warn of, on its way to `warnings` */
    string_vec warnings;
    size_t warnings_taken;
    bool rewrite_noticed;
};

/* As in symbolizer.h. */
struct symbolizer_kind {
    bool (*function)(struct symbolizer *symbolizer, uint64_t address,
                     struct profile_function *function);
    const char *(*slot)(struct symbolizer *symbolizer, uint64_t slot);
    bool (*may_have_lines)(struct symbolizer *symbolizer);
    size_t (*locate)(struct symbolizer *symbolizer, uint64_t address,
                     const struct profile_location **locations);
    void (*free)(struct symbolizer *symbolizer);
};

/* Moves `trouble`, if there is any, to the warnings. */
void symbolizer_keep_warning(struct symbolizer *symbolizer);
/* As binary_is_unchanged, with a warning the first time that it is not. */
bool symbolizer_is_intact(struct symbolizer *symbolizer, const struct binary *file);

#endif
