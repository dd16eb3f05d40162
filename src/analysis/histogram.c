#include "analysis/histogram.h"

#include "analysis/stack_walk.h"
#include "base/prefetch.h"
#include "base/text.h"

#include <inttypes.h>

/* The row of a combination of frame keys, within the group being walked. With `label_slot`, it is
 * all that entering a frame reads, as rows and labels are too large for the cache. */
struct slot {
    uint32_t group, row;
    bool is_open; /* it is on the current path */
    bool inlined; /* as its row is */
};

struct label_slot {
    uint32_t slot : 31; /* 0 until needed */
    uint32_t inlined : 1;
};

struct step {
    uint32_t slot;
    bool is_outermost;  /* of its slot's frames on the path */
    struct cost before; /* the running sum when it was entered */
};

struct counting {
    struct histogram *histogram;
    const cell_vec *cells;
    uint32_t *groups;               /* for each cell */
    struct label_slot *label_slots; /* for each label */
    struct intern_table slot_keys;
    VEC(struct slot) slots;
    VEC(struct step) path;
    struct cost running; /* of the cells so far */
};

static uint32_t group_of(const struct histogram *histogram, const struct cell *cell,
                         struct intern_table *ids) {
    const struct analysis *analysis = histogram->analysis;
    uint32_t values[SORT_KEY_COUNT] = {0};
    for (size_t i = 0; i < histogram->keys.count; i++) {
        enum sort_key key = histogram->keys.items[i];
        if (key == SORT_COMM)
            values[i] = intern_text(ids, analysis->profile->threads.items[cell->thread].name);
        else if (key == SORT_PID)
            values[i] = analysis->threads[cell->thread].process;
        else if (key == SORT_TID)
            values[i] = analysis->threads[cell->thread].thread;
        else if (key == SORT_CPU)
            values[i] = (uint32_t)cell->cpu;
        else if (key == SORT_STATE)
            values[i] = cell->state;
        else if (key == SORT_HOST)
            values[i] = analysis->threads[cell->thread].host;
    }
    return intern_bytes(ids, values, histogram->keys.count * sizeof *values);
}

static uint64_t address_of(const struct analysis *analysis, const struct label *label) {
    return label->frame == NO_FRAME ? 0 : analysis->profile->frames.items[label->frame].offset;
}

static uint32_t slot_of(struct counting *counting, uint32_t id) {
    const struct analysis *analysis = counting->histogram->analysis;
    const struct sort_keys *keys = &counting->histogram->keys;
    const struct label *label = analysis_label(analysis, id);
    bool by_line = sort_keys_have(keys, SORT_SRCLINE),
         by_address = sort_keys_have(keys, SORT_ADDRESS);
    uint64_t values[] = {
        sort_keys_have(keys, SORT_SYMBOL) ? label->symbol : 0,
        sort_keys_have(keys, SORT_DSO) || by_address
            ? (uintptr_t)symbol_home(analysis_symbol(analysis, label->symbol))
            : 0,
        sort_keys_have(keys, SORT_SRCFILE) || by_line ? (uintptr_t)label->file : 0,
        by_line ? label->line : 0,
        by_address ? address_of(analysis, label) : 0,
    };
    uint32_t slot = intern_bytes(&counting->slot_keys, values, sizeof values);
    if (slot >= counting->slots.count)
        vec_resize(&counting->slots, slot + 1);
    return slot;
}

static uint32_t add_row(struct histogram *histogram, uint32_t label, const struct cell *cell) {
    vec_push(&histogram->rows,
             (struct row){.label = label,
                          .thread = cell->thread,
                          .cpu = cell->cpu,
                          .state = cell->state,
                          .inlined = true,
                          .has_symbol = sort_keys_have(&histogram->keys, SORT_SYMBOL)});
    return (uint32_t)histogram->rows.count - 1;
}

static void enter(void *context, uint32_t label, const struct cell *cell) {
    struct counting *counting = context;
    struct histogram *histogram = counting->histogram;
    struct label_slot *known = &counting->label_slots[label];
    if (!known->slot)
        *known = (struct label_slot){slot_of(counting, label),
                                     analysis_label(histogram->analysis, label)->inlined};
    struct slot *slot = &counting->slots.items[known->slot];
    uint32_t group = counting->groups[cell - counting->cells->items];
    if (slot->group != group)
        *slot = (struct slot){group, add_row(histogram, label, cell), .inlined = true};
    struct row *row = &histogram->rows.items[slot->row];
    if (slot->inlined && !known->inlined)
        slot->inlined = row->inlined = false;
    PREFETCH(&row->total);
    vec_push(&counting->path, (struct step){known->slot, !slot->is_open, counting->running});
    slot->is_open = true;
}

/* A row's total is what the running sum gains while its outermost frame is open. */
static void leave(void *context) {
    struct counting *counting = context;
    const struct step *step = &counting->path.items[--counting->path.count];
    if (!step->is_outermost)
        return;
    struct slot *slot = &counting->slots.items[step->slot];
    struct cost *total = &counting->histogram->rows.items[slot->row].total;
    cost_subtract(total, &step->before);
    cost_add(total, &counting->running);
    slot->is_open = false;
}

static void arrive(void *context, const struct cell *cell) {
    struct counting *counting = context;
    uint32_t row = counting->slots.items[vec_last(&counting->path).slot].row;
    cost_add(&counting->histogram->rows.items[row].self, &cell->cost);
    cost_add(&counting->running, &cell->cost);
}

struct histogram histogram_build(const struct analysis *analysis, const cell_vec *cells,
                                 const struct sort_keys *keys) {
    static const struct stack_visitor visitor = {enter, leave, arrive};
    struct histogram histogram = {analysis, *keys};
    struct counting counting = {
        .histogram = &histogram,
        .cells = cells,
        .groups = xcalloc(cells->count + 1, sizeof *counting.groups),
        .label_slots = xcalloc(analysis->names.labels.count, sizeof *counting.label_slots),
    };
    struct intern_table group_ids = {0};
    for (size_t i = 0; i < cells->count; i++)
        counting.groups[i] = group_of(&histogram, &cells->items[i], &group_ids);
    intern_table_free(&group_ids);
    walk_stacks(analysis, cells, counting.groups, &visitor, &counting);
    free(counting.groups);
    free(counting.label_slots);
    intern_table_free(&counting.slot_keys);
    vec_free(&counting.slots);
    vec_free(&counting.path);
    histogram_sort(&histogram, ORDER_BY_SELF);
    return histogram;
}

void histogram_free(struct histogram *histogram) {
    vec_free(&histogram->rows);
}

/* A value is its text, if it has one, then its number. */
struct key_value {
    const char *text;
    int64_t number;
};

static struct key_value value_of(const struct analysis *analysis, const struct row *row,
                                 enum sort_key key) {
    const struct profile_thread *thread = &analysis->profile->threads.items[row->thread];
    const struct label *label = analysis_label(analysis, row->label);
    switch (key) {
    case SORT_COMM:
        return (struct key_value){thread->name};
    case SORT_PID:
        return (struct key_value){"", thread->pid};
    case SORT_TID:
        return (struct key_value){"", thread->tid};
    case SORT_CPU:
        return (struct key_value){"", row->cpu};
    case SORT_STATE:
        return (struct key_value){thread_state_name(row->state)};
    case SORT_HOST:
        return (struct key_value){analysis_host(analysis, row->thread)};
    case SORT_DSO:
        return (struct key_value){row->has_symbol ? row_symbol(analysis, row)->module
                                                  : symbol_home(row_symbol(analysis, row))};
    case SORT_SRCFILE:
    case SORT_SRCLINE:
        return (struct key_value){*label->file ? path_basename(label->file) : "[unknown]",
                                  key == SORT_SRCLINE ? label->line : 0};
    case SORT_ADDRESS:
        return (struct key_value){"", (int64_t)address_of(analysis, label)};
    default:
        return (struct key_value){row_symbol(analysis, row)->name};
    }
}

void row_append_key(const struct analysis *analysis, const struct row *row, enum sort_key key,
                    struct buffer *out) {
    struct key_value value = value_of(analysis, row, key);
    buffer_append_text(out, value.text);
    if (key == SORT_PID || key == SORT_TID || key == SORT_CPU)
        buffer_printf(out, "%" PRId64, value.number);
    else if (key == SORT_ADDRESS)
        buffer_printf(out, "0x%" PRIx64, (uint64_t)value.number);
    else if (value.number)
        buffer_printf(out, ":%" PRId64, value.number);
}

struct ranked_row {
    uint64_t first, second;
    const struct histogram *histogram;
    const struct row *row;
};

static int compare_rows(const void *left, const void *right) {
    const struct ranked_row *a = left, *b = right;
    if (a->first != b->first || a->second != b->second)
        return a->first != b->first ? ORDER_OF(b->first, a->first) : ORDER_OF(b->second, a->second);
    const struct histogram *histogram = a->histogram;
    for (size_t i = 0; i < histogram->keys.count; i++) {
        struct key_value x = value_of(histogram->analysis, a->row, histogram->keys.items[i]);
        struct key_value y = value_of(histogram->analysis, b->row, histogram->keys.items[i]);
        int order = strcmp(x.text, y.text);
        if (order || x.number != y.number)
            return order ? order : ORDER_OF(x.number, y.number);
    }
    return ORDER_OF(a->row, b->row);
}

void histogram_sort(struct histogram *histogram, enum row_order order) {
    size_t count = histogram->rows.count;
    struct ranked_row *ranks = xcalloc(count + 1, sizeof *ranks);
    for (size_t i = 0; i < count; i++) {
        const struct row *row = &histogram->rows.items[i];
        uint64_t self = row->self.weight, total = row->total.weight;
        ranks[i] = order == ORDER_BY_SELF ? (struct ranked_row){self, total, histogram, row}
                                          : (struct ranked_row){total, self, histogram, row};
    }
    qsort(ranks, count, sizeof *ranks, compare_rows);
    struct row *sorted = xcalloc(count + 1, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = *ranks[i].row;
    free(ranks);
    free(histogram->rows.items);
    histogram->rows.items = sorted;
    histogram->rows.capacity = count + 1;
}
