#include "analysis/shape.h"

#include "analysis/pattern.h"
#include "base/prefetch.h"
#include "base/text.h"

/* The patterns that a symbol or a stack matches. The low bits are those of `focus`. */
enum { MARK_IGNORE = 1 << FOCUS_LIMIT, MARK_HIDE = MARK_IGNORE << 1 };

/* Claims to a stack's self time. The frame nearest the leaf among those of the highest wins. */
enum claim { CLAIM_NONE, CLAIM_LAST_RESORT, CLAIM_FOLDED, CLAIM_ORDINARY, CLAIM_MINE };

struct frame_facts {
    uint32_t leaf;
    uint16_t marks;
    uint8_t claim;
};

struct shaping {
    struct shape *shape;
    const struct profile *profile;
    const struct name_table *names;
    const struct analysis_settings *settings;
    uint16_t *symbol_marks;
    struct frame_facts *frames;
};

/* A pasted name such as main.(*T).run is no regular expression, and still stands for itself. */
static bool mark_matches(struct shaping *shaping, const char *expression, uint16_t mark,
                         struct error *error) {
    struct pattern *pattern = pattern_new(expression, error);
    bool understood = pattern;
    for (size_t i = 0; i < shaping->names->symbols.count; i++) {
        const char *name = shaping->names->symbols.items[i].name;
        if (pattern ? pattern_matches(pattern, name) : text_equal(expression, name)) {
            shaping->symbol_marks[i] |= mark;
            understood = true;
        }
    }
    pattern_free(pattern);
    return understood;
}

static bool mark_symbols(struct shaping *shaping, struct error *error) {
    const struct analysis_settings *settings = shaping->settings;
    if (settings->focus.count > FOCUS_LIMIT)
        return error_usage(error, "--focus can be given at most %d times", FOCUS_LIMIT);
    for (size_t i = 0; i < settings->focus.count; i++)
        if (!mark_matches(shaping, settings->focus.items[i], (uint16_t)(1 << i), error))
            return error_prefix(error, "--focus");
    vec_each (expression, &settings->ignore)
        if (!mark_matches(shaping, *expression, MARK_IGNORE, error))
            return error_prefix(error, "--ignore");
    vec_each (expression, &settings->hide)
        if (!mark_matches(shaping, *expression, MARK_HIDE, error))
            return error_prefix(error, "--hide");
    return true;
}

static bool is_hidden(const struct shaping *shaping, const struct label *label) {
    uint32_t flags = shaping->profile->functions.items[label->function].flags;
    if (shaping->names->symbols.items[label->symbol].kind == SYMBOL_TRUNCATED)
        return false;
    return shaping->symbol_marks[label->symbol] & MARK_HIDE ||
           (shaping->settings->no_inline && label->inlined) ||
           (shaping->settings->hide_interpreter && flags & FUNCTION_INTERPRETER);
}

static enum claim claim_of(const struct shaping *shaping, const struct label *label) {
    enum symbol_kind kind = shaping->names->symbols.items[label->symbol].kind;
    if (kind == SYMBOL_TRUNCATED)
        return CLAIM_LAST_RESORT;
    if (kind == SYMBOL_KERNEL && shaping->settings->fold_kernel)
        return CLAIM_FOLDED;
    vec_each (folder, &shaping->settings->mine)
        if (source_path_is_under(label->file, *folder))
            return CLAIM_MINE;
    return CLAIM_ORDINARY;
}

static void shape_frame(struct shaping *shaping, uint32_t frame) {
    const struct name_table *names = shaping->names;
    struct frame_facts *facts = &shaping->frames[frame];
    for (uint32_t id = names->first_label.items[frame]; id < names->first_label.items[frame + 1];
         id++) {
        const struct label *label = &names->labels.items[id];
        facts->marks |= shaping->symbol_marks[label->symbol];
        shaping->shape->hidden[id] = is_hidden(shaping, label);
        enum claim claim = claim_of(shaping, label);
        if (!shaping->shape->hidden[id] && claim >= facts->claim) {
            facts->claim = claim;
            facts->leaf = id;
        }
    }
    shaping->shape->found_mine |= facts->claim == CLAIM_MINE;
}

static bool is_listed(const string_vec *list, const char *text) {
    vec_each (item, list)
        if (text_equal(*item, text))
            return true;
    return false;
}

static bool keeps_module(const struct shaping *shaping, const struct label *label) {
    const string_vec *dsos = &shaping->settings->dsos;
    if (label->frame == NO_FRAME)
        return false;
    const struct profile *profile = shaping->profile;
    const struct profile_object *object =
        &profile->objects.items[profile->frames.items[label->frame].object];
    return is_listed(dsos, object->name) || is_listed(dsos, object->path) ||
           is_listed(dsos, path_basename(object->path)) ||
           (text_equal(object->name, "[kernel]") && is_listed(dsos, "[kernel.kallsyms]"));
}

static bool keeps_symbol(const struct shaping *shaping, const struct label *label) {
    const string_vec *symbols = &shaping->settings->symbols;
    return is_listed(symbols, shaping->names->symbols.items[label->symbol].name) ||
           (label->frame != NO_FRAME &&
            is_listed(symbols, shaping->profile->functions.items[label->function].name));
}

static bool keeps_stack(const struct shaping *shaping, uint16_t marks, uint32_t leaf) {
    const struct analysis_settings *settings = shaping->settings;
    const struct label *label = &shaping->names->labels.items[leaf];
    unsigned every_focus = (1u << settings->focus.count) - 1;
    return (marks & (every_focus | MARK_IGNORE)) == every_focus &&
           (!settings->dsos.count || keeps_module(shaping, label)) &&
           (!settings->symbols.count || keeps_symbol(shaping, label));
}

/* A stack's callers have a lower id, so one pass settles all of them, however deep. */
static void shape_stacks(struct shaping *shaping, uint32_t no_stack, uint32_t all_hidden) {
    struct shape *shape = shaping->shape;
    size_t count = shaping->profile->stacks.count;
    uint16_t *marks = xcalloc(count, sizeof *marks);
    uint8_t *claims = xcalloc(count, sizeof *claims);
    shape->stacks[0].leaf = all_hidden;
    for (uint32_t id = 1; id < count; id++) {
        const struct profile_stack *stack = &shaping->profile->stacks.items[id];
        const struct profile_stack *later =
            stack + MIN_OF((size_t)PREFETCH_DISTANCE, count - 1 - id);
        PREFETCH(&claims[later->callers]);
        PREFETCH(&marks[later->callers]);
        PREFETCH(&shaping->frames[later->frame]);
        const struct frame_facts *frame = &shaping->frames[stack->frame];
        bool wins = frame->claim && frame->claim >= claims[stack->callers];
        claims[id] = wins ? frame->claim : claims[stack->callers];
        marks[id] = marks[stack->callers] | frame->marks;
        shape->stacks[id] =
            wins ? (struct shaped_stack){id, frame->leaf} : shape->stacks[stack->callers];
        shape->kept[id] = keeps_stack(shaping, marks[id], shape->stacks[id].leaf);
    }
    shape->stacks[0].leaf = no_stack;
    shape->kept[0] = keeps_stack(shaping, 0, no_stack);
    free(marks);
    free(claims);
}

bool shape_fill(struct shape *shape, const struct profile *profile, struct name_table *names,
                const struct analysis_settings *settings, struct error *error) {
    uint32_t no_stack = name_table_add_label(names, "[unknown]", SYMBOL_UNKNOWN);
    uint32_t all_hidden = name_table_add_label(names, "[hidden]", SYMBOL_UNKNOWN);
    shape->hidden = xcalloc(names->labels.count, sizeof *shape->hidden);
    shape->stacks = xcalloc(profile->stacks.count, sizeof *shape->stacks);
    shape->kept = xcalloc(profile->stacks.count, sizeof *shape->kept);
    struct shaping shaping = {
        shape,
        profile,
        names,
        settings,
        .symbol_marks = xcalloc(names->symbols.count, sizeof *shaping.symbol_marks),
        .frames = xcalloc(profile->frames.count + 1, sizeof *shaping.frames),
    };
    bool marked = mark_symbols(&shaping, error);
    if (marked) {
        for (uint32_t frame = 0; frame < profile->frames.count; frame++)
            shape_frame(&shaping, frame);
        shape_stacks(&shaping, no_stack, all_hidden);
    }
    free(shaping.symbol_marks);
    free(shaping.frames);
    return marked;
}

void shape_free(struct shape *shape) {
    free(shape->hidden);
    free(shape->stacks);
    free(shape->kept);
}
