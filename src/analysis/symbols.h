/* Functions as views show them. One symbol stands for a function in all segments and files, with
 * its clones, its inlined copies and, under short names, its overloads and instantiations. */
#ifndef PERCH_ANALYSIS_SYMBOLS_H
#define PERCH_ANALYSIS_SYMBOLS_H

#include "analysis/source_path.h"
#include "profile/profile.h"

enum symbol_kind {
    SYMBOL_NATIVE,
    SYMBOL_KERNEL,
    SYMBOL_JIT,
    SYMBOL_UNKNOWN,
    SYMBOL_TRUNCATED,
    SYMBOL_GROUP, /* a process, thread or state as a root frame */
};

/* Equal names, and equal modules, have one address. */
struct symbol {
    const char *name;      /* short, unless full names were asked for */
    const char *full_name; /* of the first function that it stands for */
    const char *module;
    /* "" unless the module has other functions of this name: then its source file or address. */
    const char *qualifier;
    enum symbol_kind kind;
    uint32_t flags;    /* enum function_flag, of any of its functions */
    uint32_t namesake; /* the first symbol of this name on the same side of the kernel's border */
};

/* Its module; or its own name, if it is no code and so has none. */
static inline const char *symbol_home(const struct symbol *symbol) {
    return *symbol->module ? symbol->module : symbol->name;
}

/* A function at a place in the code: what views call a frame. */
struct label {
    uint32_t symbol;
    uint32_t frame;    /* the profile's, or NO_FRAME */
    uint32_t function; /* the profile's, if there is a frame */
    uint32_t line;     /* 0 if unknown */
    const char *file;  /* "" if unknown; equal paths have one address */
    bool inlined;
};

#define NO_FRAME UINT32_MAX

/* Zeroed at first. */
struct name_table {
    VEC(struct symbol) symbols;
    VEC(struct label) labels;
    /* For each frame and one more: where its labels begin. The real function comes first, then
     * what is inlined into it. */
    u32_vec first_label;

    struct intern_table texts, keys;
    struct map namesakes;
    struct source_paths paths;
};

/* Names every frame of `profile`, which must outlast the table. */
void name_table_fill(struct name_table *table, const struct profile *profile, bool full_names);
/* Adds a label that is no code, and returns its id. */
uint32_t name_table_add_label(struct name_table *table, const char *name, enum symbol_kind kind);
void name_table_free(struct name_table *table);

#endif
