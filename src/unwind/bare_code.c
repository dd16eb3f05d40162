#include "unwind/bare_code.h"

#include "unwind/frame_pointer.h"

enum { FUNCTION_SIZE_LIMIT = 64 * 1024, SCAN_BLOCK = 1024, SCAN_OVERLAP = 4 };
enum { LEAF_SEARCH_LIMIT = 4096 };

/* Addresses here are the process's. */
struct place {
    struct bare_code *code;
    struct walk *walk;
    const struct code_range *range;
    uint64_t address;
    struct address_range covered; /* the last function before it that has a table */
    uint64_t prologue;            /* where the frame pointer was last set since then, or 0 */
};

static uint64_t scan_for_prologue(const struct place *place) {
    const struct walk *walk = place->walk;
    uint64_t floor = MAX_OF(place->range->start, place->covered.end);
    if (place->address > FUNCTION_SIZE_LIMIT)
        floor = MAX_OF(floor, place->address - FUNCTION_SIZE_LIMIT);
    for (uint64_t end = place->address; end > floor;) {
        uint8_t block[SCAN_BLOCK];
        size_t size = MIN_OF(sizeof block, end - floor);
        if (!walk->finder->read(walk->finder, end - size, block, size))
            break;
        for (size_t at = size; at-- > 0;)
            if (walk->machine->sets_frame_pointer(block + at, size - at, end - size + at))
                return end - size + at;
        end -= size == sizeof block ? size - SCAN_OVERLAP : size;
    }
    return 0;
}

static struct place locate(struct bare_code *code, struct walk *walk,
                           const struct code_range *range) {
    struct place place = {code, walk, range, walk_address(walk)};
    uint64_t offset = place.address - range->bias;
    struct address_range covered = code->source->function_before(code->source, offset);
    place.covered = (struct address_range){covered.start + range->bias, covered.end + range->bias};
    uint64_t known = map_get(&code->prologues, offset);
    if (!known) {
        uint64_t prologue = scan_for_prologue(&place);
        known = prologue ? prologue - range->bias + 1 : 1;
        map_put(&code->prologues, offset, known);
    }
    place.prologue = known > 1 ? known - 1 + range->bias : 0;
    return place;
}

static enum code_role role_of(const struct place *place, uint64_t address) {
    return place->code->source->role(place->code->source, address - place->range->bias);
}

/* The caller of a function with `pushed` words on the stack, if that is a return address. */
static struct call_site try_bare(const struct walk *walk, unsigned pushed,
                                 struct candidate *caller) {
    const struct machine *machine = walk->machine;
    unsigned words = machine->link == NO_REGISTER ? pushed + 1 : 0;
    struct bare_frame frame = {.size = (uint16_t)(words * machine->word_size)};
    return candidate_of_bare_frame(walk, frame, caller) ? candidate_call_site(walk, caller)
                                                        : (struct call_site){0};
}

/* A stub that binds lazily pushes up to two words. */
static bool leave_stub(const struct walk *walk, struct candidate *caller) {
    for (unsigned pushed = 0; pushed <= 2; pushed++)
        if (try_bare(walk, pushed, caller).is_call)
            return true;
    return false;
}

/* Whether a call to `target` can have led here with no frame pointer set on the way. */
static bool starts_frameless_function(const struct place *place, uint64_t target) {
    return target >= place->covered.start && target <= place->address && target > place->prologue &&
           place->address - target < FUNCTION_SIZE_LIMIT;
}

/* A leaf that was called through a pointer, as the vDSO's functions are. If nothing before it takes
 * stack, it has saved no return address, so the link register still holds it. */
static bool is_stackless_leaf(const struct place *place) {
    const struct walk *walk = place->walk;
    uint64_t floor = MAX_OF(place->range->start, place->covered.end);
    return walk->machine->grows_stack && !place->prologue &&
           place->address - floor < LEAF_SEARCH_LIMIT &&
           !walk->machine->grows_stack(walk, floor, place->address);
}

static bool leave_without_frame(const struct place *place, struct candidate *caller) {
    struct walk *walk = place->walk;
    enum code_role role = role_of(place, place->address);
    if (role == ROLE_STUB)
        return leave_stub(walk, caller);
    struct bare_frame frame;
    if (walk->machine->is_bare(walk, place->address, &frame))
        return candidate_of_bare_frame(walk, frame, caller) &&
               candidate_call_site(walk, caller).is_call;
    struct call_site site = try_bare(walk, 0, caller);
    if (site.is_call && (role == ROLE_FUNCTION_START ||
                         starts_frameless_function(place, site.target) || is_stackless_leaf(place)))
        return true;
    /* Between the push of the frame pointer and its move, which a compiler may hold apart. */
    frame = (struct bare_frame){2 * walk->machine->word_size, true};
    return walk->machine->link == NO_REGISTER && candidate_of_bare_frame(walk, frame, caller) &&
           caller->fp == walk->registers.values[walk->machine->fp] &&
           starts_frameless_function(place, candidate_call_site(walk, caller).target);
}

static bool is_own_code(const struct place *place, uint64_t target) {
    return target - place->range->start < place->range->end - place->range->start &&
           role_of(place, target) != ROLE_STUB;
}

/* A leaf that was called through a pointer or a stub, and makes no frame, cannot be told from a
 * function whose frame has an old return address on top. */
static bool may_be_frameless(const struct place *place) {
    struct candidate caller;
    if (!place->walk->interrupted || place->walk->machine->link != NO_REGISTER)
        return false;
    struct call_site site = try_bare(place->walk, 0, &caller);
    return site.is_call && !is_own_code(place, site.target);
}

static bool has_table(const struct place *place, uint64_t address) {
    uint64_t offset = address - place->range->bias;
    return offset < place->code->source->function_before(place->code->source, offset).end;
}

/* Whether the code runs straight from the prologue to here, which makes the frame its own. */
static bool follows_prologue(const struct place *place) {
    enum { SHORT_WAY = 48, X86_RETURN = 0xc3, X86_JUMP = 0xe9, X86_SHORT_JUMP = 0xeb };
    uint8_t code[SHORT_WAY];
    size_t size = place->address - place->prologue;
    const struct walk *walk = place->walk;
    return walk->machine->link == NO_REGISTER && size <= sizeof code &&
           walk->finder->read(walk->finder, place->prologue, code, size) &&
           !memchr(code, X86_RETURN, size) && !memchr(code, X86_JUMP, size) &&
           !memchr(code, X86_SHORT_JUMP, size);
}

static enum truncation leave_by_frame_pointer(const struct place *place, struct candidate *caller) {
    if (!place->prologue || may_be_frameless(place))
        return TRUNCATION_NO_UNWIND_INFO;
    enum truncation reason = candidate_of_frame_pointer(place->walk, caller);
    if (reason)
        return reason;
    const struct machine *machine = place->walk->machine;
    if (machine->size_above_record)
        caller->sp = place->walk->registers.values[machine->fp] +
                     machine->size_above_record(place->walk, place->prologue);
    struct call_site site = candidate_call_site(place->walk, caller);
    /* If the call went to a function with a table, the frame is that function's, further up. */
    bool inherited = is_own_code(place, site.target) && has_table(place, site.target) &&
                     !follows_prologue(place);
    return site.is_call && !inherited ? TRUNCATION_NONE : TRUNCATION_NO_UNWIND_INFO;
}

enum step bare_code_step(struct bare_code *code, struct walk *walk,
                         const struct code_range *range) {
    struct place place = locate(code, walk, range);
    struct candidate caller;
    if (walk->interrupted && leave_without_frame(&place, &caller))
        return candidate_accept(walk, &caller);
    enum truncation reason = leave_by_frame_pointer(&place, &caller);
    if (!reason)
        return candidate_accept(walk, &caller);
    if (role_of(&place, place.address) == ROLE_ENTRY)
        return STEP_ROOT;
    if (walk->registers.arch == ARCH_X86_64 &&
        x86_64_find_return(walk, range, X86_64_CALL_ALIGNMENT, &caller))
        return candidate_accept(walk, &caller);
    return walk->stack.size ? walk_stop(walk, reason) : walk_stop_unreadable(walk, walk_sp(walk));
}
