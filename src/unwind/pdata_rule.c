#include "unwind/pdata_rule.h"

#include "unwind/x86_instruction.h"
#include "unwind/xdata.h"

enum { WORD = 8, EPILOGUE_SIZE_LIMIT = 64, JUMP_LIMIT = 4, FRAME_SIZE_LIMIT = 1 << 30 };

struct pdata_rule pdata_leaf_rule(void) {
    return (struct pdata_rule){PDATA_CALL, .top = {X86_64_RSP}};
}

static struct stack_slot slot_above(struct pdata_rule *rule, struct stack_slot slot,
                                    uint32_t amount) {
    if ((int64_t)slot.offset + amount > FRAME_SIZE_LIMIT)
        rule->kind = PDATA_UNUSABLE;
    else
        slot.offset += (int32_t)amount;
    return slot;
}

/* Of two saves of one register, the one that is undone last holds the caller's value. */
static void save(struct pdata_rule *rule, uint8_t encoded, struct stack_slot slot) {
    struct saved_register saved = {x86_64_dwarf_number(encoded), slot};
    size_t i = 0;
    while (i < rule->saved_count && rule->saved[i].number != saved.number)
        i++;
    rule->saved[i] = saved;
    rule->saved_count = MAX_OF(rule->saved_count, i + 1);
}

static void pop(struct pdata_rule *rule, uint8_t encoded) {
    save(rule, encoded, rule->top);
    rule->top = slot_above(rule, rule->top, WORD);
}

/* What saves are relative to: sp, until the frame register is set. Compilers push and allocate
 * after setting it, too; `*below` is how much they have. */
static struct stack_slot frame_base(const struct xdata *info, uint64_t progress,
                                    struct stack_slot sp, uint64_t *below) {
    struct cursor codes = xdata_codes(info);
    struct stack_slot frame = {x86_64_dwarf_number(info->frame_register), -info->frame_offset};
    uint64_t size = *below = 0;
    for (struct xdata_code code; info->frame_register && xdata_next(info, &codes, &code);) {
        bool is_done = code.offset <= progress;
        if (code.action == XDATA_SET_FRAME) {
            *below = is_done ? size : 0;
            return is_done ? frame : sp;
        }
        if (is_done && (code.action == XDATA_PUSH || code.action == XDATA_ALLOCATE))
            size += code.action == XDATA_PUSH ? WORD : code.amount;
    }
    return info->frame_register && info->parent.info ? frame : sp;
}

/* Undoes the first `progress` bytes of a prologue. */
static void undo_prologue(struct pdata_rule *rule, const struct xdata *info, uint64_t progress) {
    uint64_t below;
    struct stack_slot base = frame_base(info, progress, rule->top, &below);
    if (below && below < FRAME_SIZE_LIMIT)
        rule->top = (struct stack_slot){base.base, base.offset - (int32_t)below};
    struct cursor codes = xdata_codes(info);
    for (struct xdata_code code; xdata_next(info, &codes, &code);) {
        if (code.offset > progress)
            continue;
        if (code.action == XDATA_PUSH)
            pop(rule, code.number);
        else if (code.action == XDATA_SAVE)
            save(rule, code.number, slot_above(rule, base, code.amount));
        else if (code.action == XDATA_SET_FRAME)
            rule->top = base;
        else if (code.action != XDATA_OTHER)
            rule->top = slot_above(rule, rule->top, code.amount);
        if (code.action == XDATA_MACHINE_FRAME && rule->kind == PDATA_CALL)
            rule->kind = PDATA_MACHINE_FRAME;
    }
    if (codes.failed)
        rule->kind = PDATA_UNUSABLE;
}

static void undo_prologues(struct pdata_source *source, struct pdata_rule *rule, struct xdata *info,
                           uint64_t pc) {
    uint64_t progress = pc - info->start;
    undo_prologue(rule, info, progress < info->prologue_size ? progress : UINT64_MAX);
    for (int parts = 0; info->parent.info && rule->kind != PDATA_UNUSABLE; parts++) {
        if (parts < XDATA_CHAIN_LIMIT && xdata_read(source, info->parent, info))
            undo_prologue(rule, info, UINT64_MAX);
        else
            rule->kind = PDATA_UNUSABLE;
    }
}

enum exit { EXIT_NONE, EXIT_LEAVES, EXIT_JUMPS };

/* Compilers mark an indirect tail call with a needless REX.W, which a switch lacks. */
static bool is_tail_call(const struct instruction *jump) {
    return jump->wide || (jump->in_memory && jump->base == NO_BASE && !jump->indexed);
}

/* LLVM has put this between the pops and the return. */
static bool is_vzeroupper(struct cursor code) {
    return cursor_uint(&code, 3) == 0x77f8c5;
}

/* Runs the pops at `*pc`, and says how they end. The instruction that frees the frame needs no such
 * care, as the frame is whole until it has run. */
static enum exit run_epilogue(struct pdata_source *source, const struct xdata *info, uint64_t *pc,
                              struct pdata_rule *rule) {
    enum { POP = 0x58, RETURN_AND_POP = 0xc2, RETURN, JUMP = 0xe9, SHORT_JUMP = 0xeb };
    enum { INDIRECT = 0xff, INDIRECT_JUMP = 4 };
    uint8_t bytes[EPILOGUE_SIZE_LIMIT];
    struct cursor code = cursor_over(bytes, source->read(source, *pc, bytes, sizeof bytes));
    for (struct instruction next; instruction_decode(code, &next); cursor_bytes(&code, next.size)) {
        uint64_t at = *pc;
        *pc += next.size;
        if (next.opcode == RETURN || next.opcode == RETURN_AND_POP)
            return EXIT_LEAVES;
        if (next.opcode == JUMP || next.opcode == SHORT_JUMP) {
            *pc += (uint64_t)next.immediate;
            return EXIT_JUMPS;
        }
        if (next.opcode == INDIRECT && (next.reg & 7) == INDIRECT_JUMP)
            return rule->top.offset || is_tail_call(&next) || xdata_lists_epilogue(info, at)
                       ? EXIT_LEAVES
                       : EXIT_NONE;
        if ((next.opcode & ~7U) == POP && next.reg != RSP)
            pop(rule, next.reg);
        else if (!is_vzeroupper(code))
            break;
    }
    return EXIT_NONE;
}

/* A direct jump may be a tail call, or lead to another part of the function. The stack is the same
 * on both sides of it, so its target's rule decides. */
static void follow_code(struct pdata_source *source, struct pdata_rule *rule, struct xdata *info,
                        uint64_t pc) {
    for (int jumps = 0; jumps < JUMP_LIMIT; jumps++) {
        struct pdata_rule after = *rule;
        uint64_t target = pc;
        enum exit exit = run_epilogue(source, info, &target, &after);
        if (exit == EXIT_NONE)
            break;
        *rule = after;
        struct pdata_place place;
        if (exit == EXIT_LEAVES || after.top.offset || !source->find(source, target, &place) ||
            !place.entry.info)
            return;
        pc = target;
        if (!xdata_read(source, place.entry, info)) {
            rule->kind = PDATA_UNUSABLE;
            return;
        }
    }
    undo_prologues(source, rule, info, pc);
}

struct pdata_rule pdata_rule_at(struct pdata_source *source, uint64_t pc, bool interrupted) {
    struct pdata_place place;
    struct xdata info;
    if (!source->find(source, pc - !interrupted, &place))
        return (struct pdata_rule){PDATA_UNUSABLE};
    if (!place.section.end)
        return (struct pdata_rule){PDATA_NOT_CODE};
    if (place.is_root)
        return (struct pdata_rule){PDATA_ROOT};
    if (!place.entry.info)
        return (struct pdata_rule){PDATA_NO_ENTRY, place.section};
    if (!xdata_read(source, place.entry, &info))
        return (struct pdata_rule){PDATA_UNUSABLE};
    struct pdata_rule rule = pdata_leaf_rule();
    if (interrupted)
        follow_code(source, &rule, &info, pc);
    else
        undo_prologues(source, &rule, &info, pc);
    return rule;
}
