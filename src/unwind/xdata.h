/* One function's unwind information, as Microsoft's "x64 exception handling" lays it out. */
#ifndef PERCH_UNWIND_XDATA_H
#define PERCH_UNWIND_XDATA_H

#include "base/cursor.h"
#include "unwind/pdata.h"

/* No compiler chains nearly so many parts; a damaged file may chain them in a circle. */
enum { XDATA_CHAIN_LIMIT = 32 };

struct xdata {
    uint32_t start, end; /* of the code that its offsets refer to */
    uint8_t version, prologue_size;
    uint8_t frame_register;    /* by its number in the encoding; 0 for none */
    uint8_t frame_offset;      /* in bytes */
    struct pdata_entry parent; /* the part whose frame this one adds to, or zeros */
    size_t codes_size;
    uint8_t codes[2 * UINT8_MAX];
};

enum xdata_action {
    XDATA_PUSH,          /* of `number` */
    XDATA_ALLOCATE,      /* `amount` bytes */
    XDATA_SET_FRAME,     /* the frame register, from sp */
    XDATA_SAVE,          /* `number`, at `amount` from the frame's base */
    XDATA_MACHINE_FRAME, /* as an interrupt pushes, then an error code of `amount` bytes */
    XDATA_OTHER,         /* does nothing to the general registers */
};

struct xdata_code {
    enum xdata_action action;
    uint8_t offset; /* in the prologue, after its instruction */
    uint8_t number;
    uint32_t amount;
};

bool xdata_read(struct pdata_source *source, struct pdata_entry entry, struct xdata *info);
/* Codes come last instruction first. False at their end, or with `codes` failed if one is bad. */
bool xdata_next(const struct xdata *info, struct cursor *codes, struct xdata_code *code);
/* Version 2 lists a function's epilogues, from their first pop on. */
bool xdata_lists_epilogue(const struct xdata *info, uint64_t address);
/* The part where the function that `entry` is part of begins. */
struct pdata_entry xdata_first_part(struct pdata_source *source, struct pdata_entry entry);

static inline struct cursor xdata_codes(const struct xdata *info) {
    return cursor_over(info->codes, info->codes_size);
}

#endif
