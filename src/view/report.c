#include "view/report.h"

#include <math.h>

enum {
    LEAF_CALLERS_DEPTH = 10, /* for every hot function at once */
    CALLERS_DEPTH = 200,     /* each level looks at every stack again */
};

unsigned report_details(const struct report_request *request, const struct profile *profile) {
    unsigned details = sort_keys_details(&request->keys);
    vec_each (event, &profile->events)
        details |= event->flags & EVENT_WALL ? DETAIL_THREAD : 0;
    return details;
}

struct histogram report_table(const struct analysis *analysis, const struct selection *selection,
                              const struct report_request *request) {
    struct histogram table = histogram_build(analysis, &selection->cells, &request->keys);
    if (request->order != ORDER_BY_SELF)
        histogram_sort(&table, request->order);
    for (; table.rows.count; table.rows.count--) {
        const struct row *row = &vec_last(&table.rows);
        const struct cost *cost = request->order == ORDER_BY_SELF ? &row->self : &row->total;
        if (cost_percent(cost, &selection->base) >= request->percent_limit)
            break;
    }
    return table;
}

double report_least_weight(const struct report_request *request, const struct selection *selection,
                           double percent, const struct cost *shown) {
    return request->percent_limit < 0
               ? percent / 100 * (double)shown->weight
               : request->percent_limit / 100 * (double)selection->base.weight;
}

static branch_vec tree_tops(const struct call_tree *tree, const struct report_request *request) {
    branch_vec tops = {0};
    bool of_totals = request->tree_symbols || request->order == ORDER_BY_TOTAL;
    if (request->tree == TREE_CALLERS)
        branches_from_symbols(tree, of_totals ? BRANCH_CALLERS : BRANCH_SELF_CALLERS,
                              request->tree_symbols, &tops);
    else if (request->tree_symbols)
        branches_from_symbols(tree, BRANCH_CALLEES, request->tree_symbols, &tops);
    else
        branches_from_roots(tree, &tops);
    return tops;
}

static struct outline_limits tree_limits(const branch_vec *tops, const struct selection *selection,
                                         const struct report_request *request) {
    const struct cost *shown =
        request->tree_symbols && tops->count ? &tops->items[0].total : &selection->kept;
    struct outline_limits limits = {
        .weight = report_least_weight(request, selection, SMALLEST_BRANCH_PERCENT, shown),
        .depth = request->tree_depth,
    };
    if (!limits.depth)
        limits.depth = request->tree != TREE_CALLERS ? SIZE_MAX
                       : request->tree_symbols       ? CALLERS_DEPTH
                                                     : LEAF_CALLERS_DEPTH;
    return limits;
}

outline report_outline(const struct analysis *analysis, const struct selection *selection,
                       const struct report_request *request) {
    struct call_tree tree = call_tree_build(analysis, &selection->cells, TREE_FOLD_RECURSION);
    branch_vec tops = tree_tops(&tree, request);
    outline lines = {0};
    outline_build(&tree, tops, tree_limits(&tops, selection, request), &lines);
    call_tree_free(&tree);
    return lines;
}

double system_percent(const struct cost *cost, const struct profile_event *event) {
    if (event->flags & EVENT_USER_ONLY)
        return NAN;
    return percent_of((double)cost->system, (double)cost->weight);
}
