#include "runtime/jit/frame_rule.h"

#include "base/cursor.h"
#include "unwind/frame_pointer.h"

enum { WORD = 8, PUSH = 0x50, PUSH_FP = 0x55, REX_B = 0x41, EPILOGUE_SIZE = 32 };

#define BRANCH_MARK "\xf3\x0f\x1e\xfa"
#define SUB_SP_BYTE "\x48\x83\xec"
#define SUB_SP_WORD "\x48\x81\xec"
#define ADD_SP_BYTE "\x48\x83\xc4"
#define STUB_PROLOGUE "\x55\x48\x89\xe5\x6a"
#define STUB_PROLOGUE_TOO "\x55\x48\x8b\xec\x6a"
#define RETURN "\xc3"
#define LEAVE "\xc9"
#define MOVE_FP_TO_SP_AND_POP "\x48\x8b\xe5\x5d"
#define MOVE_FP_TO_SP_AND_POP_TOO "\x48\x89\xec\x5d"

static const struct frame_rule by_pointer = {SHAPE_POINTER};

/* Steps over these bytes if they are next. */
static bool accept(struct cursor *code, const char *bytes) {
    size_t size = strlen(bytes);
    return code->left >= size && memcmp(code->next, bytes, size) == 0 && cursor_bytes(code, size);
}

static bool sets_frame_pointer(const struct walk *walk, struct cursor code) {
    for (; code.left; cursor_u8(&code))
        if (walk->machine->sets_frame_pointer(code.next, code.left, 0))
            return true;
    return false;
}

/* Takes one instruction of a prologue that pushes registers and lowers the stack pointer. */
static bool read_prologue_step(struct cursor *code, uint64_t *size, uint64_t *fp_depth) {
    if (accept(code, SUB_SP_BYTE)) {
        *size += cursor_u8(code);
    } else if (accept(code, SUB_SP_WORD)) {
        *size += cursor_u32(code);
    } else if (!accept(code, BRANCH_MARK)) {
        uint8_t first = cursor_u8(code), opcode = first == REX_B ? cursor_u8(code) : first;
        if ((opcode & ~7) != PUSH)
            return false;
        *fp_depth = first == PUSH_FP ? *size : *fp_depth;
        *size += WORD;
    }
    return code->left > 0;
}

static struct frame_rule rule_of_prologue(struct cursor before) {
    uint64_t size = WORD, fp_depth = 0;
    while (read_prologue_step(&before, &size, &fp_depth))
        continue;
    return size > UINT16_MAX || fp_depth > UINT8_MAX
               ? by_pointer
               : (struct frame_rule){SHAPE_PROBABLE, (uint8_t)fp_depth, (uint16_t)size};
}

static bool contains(struct cursor code, const char *bytes) {
    return code.left && memmem(code.next, code.left, bytes, strlen(bytes));
}

/* V8's stubs make a frame only on their slow paths, and mark it with a small number where a
 * function's has a pointer. */
static bool makes_stub_frame(struct cursor code) {
    return contains(code, STUB_PROLOGUE) || contains(code, STUB_PROLOGUE_TOO);
}

static bool is_in_stub_frame(const struct walk *walk) {
    uint64_t mark;
    return walk_read(walk, walk->registers.values[walk->machine->fp] - WORD, &mark) &&
           mark <= UINT8_MAX;
}

/* V8 drops arguments between giving up its frame and returning. */
static bool has_just_left_frame(struct cursor before) {
    if (before.left && before.next[before.left - 1] == (uint8_t)*LEAVE)
        return true;
    cursor_bytes(&before, before.left - MIN_OF(before.left, (size_t)EPILOGUE_SIZE));
    return contains(before, MOVE_FP_TO_SP_AND_POP) || contains(before, MOVE_FP_TO_SP_AND_POP_TOO);
}

/* Where the code is about to return, it says all. */
static bool read_epilogue(struct cursor after, struct frame_rule *rule) {
    uint8_t dropped = accept(&after, ADD_SP_BYTE) ? cursor_u8(&after) : 0;
    *rule = (struct frame_rule){SHAPE_SIZED, .size = WORD + dropped};
    return dropped <= INT8_MAX && accept(&after, RETURN);
}

static struct frame_rule rule_on_x86_64(const struct walk *walk, struct cursor before,
                                        struct cursor after, bool from_entry) {
    struct frame_rule rule, bare = {SHAPE_PROBABLE, .size = WORD};
    if (read_epilogue(after, &rule))
        return rule;
    if (walk->interrupted && before.left && before.next[before.left - 1] == PUSH_FP &&
        walk->machine->sets_frame_pointer(after.next, after.left, 0))
        return (struct frame_rule){SHAPE_SIZED, WORD, 2 * WORD};
    if (walk->interrupted && has_just_left_frame(before))
        return bare;
    if (walk->interrupted && makes_stub_frame(before))
        return (struct frame_rule){SHAPE_STUB, .size = WORD};
    if (sets_frame_pointer(walk, before))
        return by_pointer;
    /* Code may also be entered in the middle, or have a stub make its frame. */
    rule = from_entry ? rule_of_prologue(before) : bare;
    return walk->interrupted || rule.size > WORD ? rule : by_pointer;
}

struct frame_rule frame_rule_of_code(const struct walk *walk, struct code_excerpt code) {
    struct cursor after = cursor_over(code.bytes, code.size);
    struct cursor before = cursor_take(&after, walk->registers.pc - code.start);
    bool pushes = walk->machine->link == NO_REGISTER;
    struct frame_rule bare = {SHAPE_PROBABLE, .size = pushes ? walk->machine->word_size : 0};
    if (!code.size || after.failed)
        return walk->interrupted && pushes ? bare : by_pointer;
    if (walk->registers.arch == ARCH_X86_64)
        return rule_on_x86_64(walk, before, after, code.from_entry);
    struct bare_frame frame;
    if (walk->interrupted && walk->machine->is_bare(walk, walk->registers.pc, &frame))
        return (struct frame_rule){SHAPE_SIZED, frame.holds_fp ? walk->machine->word_size : 0,
                                   frame.size};
    return walk->interrupted && !sets_frame_pointer(walk, before) ? bare : by_pointer;
}

/* On x86-64 one lowers the stack pointer by a word (11 bytes) or pushes the frame pointer (8), and
 * may have a branch mark (4) before that. */
struct frame_rule frame_rule_of_trampoline(const struct walk *walk, uint64_t start, uint64_t size) {
    bool lowers = size == 11 || size == 15, pushes = size == 8 || size == 12;
    if (walk->registers.arch != ARCH_X86_64 || !(lowers || pushes))
        return (struct frame_rule){SHAPE_UNDECIDED};
    uint64_t offset = walk->registers.pc - start, mark = size > 11 ? 4 : 0;
    if (offset <= mark || offset == size - 1)
        return (struct frame_rule){SHAPE_SIZED, .size = WORD};
    return (struct frame_rule){SHAPE_SIZED, pushes ? WORD : 0, 2 * WORD};
}

static bool candidate_of_rule(const struct walk *walk, struct frame_rule rule,
                              struct candidate *caller) {
    if (!candidate_of_bare_frame(walk, (struct bare_frame){rule.size}, caller))
        return false;
    caller->restores_fp = rule.fp_depth;
    return !rule.fp_depth ||
           walk_read(walk, caller->sp - walk->machine->word_size - rule.fp_depth, &caller->fp);
}

enum step frame_rule_step(struct frame_rule rule, struct walk *walk) {
    struct candidate caller;
    if (rule.shape == SHAPE_SIZED)
        return candidate_of_rule(walk, rule, &caller)
                   ? candidate_accept(walk, &caller)
                   : walk_stop_unreadable(walk, walk_sp(walk) + rule.size);
    bool probable =
        rule.shape == SHAPE_PROBABLE || (rule.shape == SHAPE_STUB && !is_in_stub_frame(walk));
    if (probable && candidate_of_rule(walk, rule, &caller) &&
        candidate_call_site(walk, &caller).is_call)
        return candidate_accept(walk, &caller);
    enum truncation reason = candidate_of_frame_pointer(walk, &caller);
    return reason ? walk_stop(walk, reason) : candidate_accept(walk, &caller);
}
