/* Works out, for one address, where the caller's registers are. */
#ifndef PERCH_UNWIND_PDATA_RULE_H
#define PERCH_UNWIND_PDATA_RULE_H

#include "unwind/pdata.h"

enum pdata_rule_kind {
    PDATA_CALL,          /* `top` holds the return address */
    PDATA_MACHINE_FRAME, /* `top` holds the interrupted pc, and three words on its sp */
    PDATA_ROOT,
    PDATA_NO_ENTRY, /* a leaf, or code that breaks the rules */
    PDATA_NOT_CODE,
    PDATA_UNUSABLE,
};

/* An address in the stack. Registers go by their DWARF numbers. */
struct stack_slot {
    uint8_t base;
    int32_t offset;
};

enum { PDATA_SAVED_LIMIT = 16 };

struct pdata_rule {
    enum pdata_rule_kind kind;
    struct address_range section;
    struct stack_slot top;
    size_t saved_count;
    struct saved_register {
        uint8_t number;
        struct stack_slot slot;
    } saved[PDATA_SAVED_LIMIT];
};

/* `pc` is about to run if `interrupted`, and else a return address. */
struct pdata_rule pdata_rule_at(struct pdata_source *source, uint64_t pc, bool interrupted);
/* That of a function which has left the stack alone. */
struct pdata_rule pdata_leaf_rule(void);

#endif
