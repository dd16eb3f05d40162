#include "analysis/waits.h"

#include "analysis/stack_walk.h"

struct step {
    uint32_t caller, symbol;
    uint32_t threads, longest_thread;
    uint64_t longest;
    struct cost cost;
};

struct ranking {
    const struct analysis *analysis;
    VEC(struct step) steps; /* step 0 stands above the roots */
    struct map ids;         /* by caller and symbol */
    struct map waited;      /* by step and thread: the weight, plus one */
    u32_vec path;
};

static bool is_user_step(const struct ranking *ranking, uint32_t id) {
    enum symbol_kind kind =
        analysis_symbol(ranking->analysis, ranking->steps.items[id].symbol)->kind;
    return id && (kind == SYMBOL_NATIVE || kind == SYMBOL_JIT || kind == SYMBOL_UNKNOWN);
}

static void enter(void *context, uint32_t label, const struct cell *cell) {
    struct ranking *ranking = context;
    uint32_t caller = vec_last(&ranking->path), id = caller;
    uint32_t symbol = analysis_label(ranking->analysis, label)->symbol;
    if (analysis_symbol(ranking->analysis, symbol)->kind != SYMBOL_KERNEL ||
        !is_user_step(ranking, caller))
        id =
            (uint32_t)map_get_or_put(&ranking->ids, map_pair(caller, symbol), ranking->steps.count);
    if (id == ranking->steps.count)
        vec_push(&ranking->steps, (struct step){caller, symbol});
    vec_push(&ranking->path, id);
}

static void leave(void *context) {
    ((struct ranking *)context)->path.count--;
}

static void arrive(void *context, const struct cell *cell) {
    struct ranking *ranking = context;
    struct step *step = &ranking->steps.items[vec_last(&ranking->path)];
    uint32_t thread = ranking->analysis->threads[cell->thread].thread;
    uint64_t key = map_pair(vec_last(&ranking->path), thread),
             before = map_get(&ranking->waited, key);
    uint64_t waited = MAX_OF(before, 1) + cell->cost.weight;
    map_put(&ranking->waited, key, MAX_OF(waited, 1));
    step->threads += !before;
    if (waited >= step->longest) {
        step->longest = waited;
        step->longest_thread = thread;
    }
    cost_add(&step->cost, &cell->cost);
}

static int compare_steps(const void *left, const void *right) {
    const struct step *a = *(const struct step *const *)left,
                      *b = *(const struct step *const *)right;
    return a->cost.weight != b->cost.weight ? ORDER_OF(b->cost.weight, a->cost.weight)
                                            : ORDER_OF(a, b);
}

static struct wait_path path_to(const struct ranking *ranking, const struct step *step) {
    struct wait_path path = {{0}, step->cost, step->threads, step->longest_thread};
    for (; step != ranking->steps.items; step = &ranking->steps.items[step->caller])
        vec_push(&path.symbols, step->symbol);
    return path;
}

size_t wait_paths_rank(const struct analysis *analysis, const cell_vec *cells, size_t limit,
                       double least_weight, wait_path_vec *paths) {
    static const struct stack_visitor visitor = {enter, leave, arrive};
    cell_vec waits = {0};
    vec_each (cell, cells)
        if (cell->state == STATE_WAITING)
            vec_push(&waits, *cell);
    struct ranking ranking = {analysis};
    vec_resize(&ranking.steps, 1);
    vec_push(&ranking.path, 0);
    walk_stacks(analysis, &waits, NULL, &visitor, &ranking);

    VEC(const struct step *) ends = {0};
    vec_each (step, &ranking.steps)
        if (step->threads)
            vec_push(&ends, step);
    vec_sort(&ends, compare_steps);
    size_t count = ends.count;
    for (size_t i = 0;
         i < MIN_OF(count, limit) && (double)ends.items[i]->cost.weight >= least_weight; i++)
        vec_push(paths, path_to(&ranking, ends.items[i]));
    vec_free(&ends);
    vec_free(&waits);
    vec_free(&ranking.steps);
    vec_free(&ranking.path);
    map_free(&ranking.ids);
    map_free(&ranking.waited);
    return count;
}

void wait_paths_free(wait_path_vec *paths) {
    vec_each (path, paths)
        vec_free(&path->symbols);
    vec_free(paths);
}
