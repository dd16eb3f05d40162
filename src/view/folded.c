#include "analysis/call_tree.h"
#include "base/text.h"
#include "view/export.h"

#include <inttypes.h>

static const char *frame_text(struct arena *arena, const struct symbol *symbol) {
    struct buffer text = {0};
    buffer_append_printable(&text, symbol->name);
    vec_each (byte, &text)
        if (*byte == ';')
            *byte = ':';
    buffer_append_text(&text, symbol->kind == SYMBOL_KERNEL ? "_[k]" : "");
    const char *copy = arena_strdup(arena, buffer_text(&text));
    vec_free(&text);
    return copy;
}

void write_folded(FILE *out, const struct analysis *analysis, const struct selection *selection,
                  enum export_weight weight) {
    struct call_tree tree = call_tree_build(analysis, &selection->cells, TREE_BY_NAME);
    const char **texts = xcalloc(analysis->names.symbols.count, sizeof *texts);
    struct arena arena = {0};
    struct buffer line = {0};
    u64_vec ends = {0}; /* of the line, at each depth */
    struct cost sum = {0};
    size_t depth = 0;
    for (uint32_t node = 0; (node = call_tree_next(&tree, node, true, &depth)) && !ferror(out);) {
        uint32_t symbol = tree.nodes.items[node].symbol;
        if (!texts[symbol])
            texts[symbol] = frame_text(&arena, analysis_symbol(analysis, symbol));
        vec_resize(&ends, depth + 1);
        line.count = ends.items[depth - 1];
        buffer_append_text(&line, depth > 1 ? ";" : "");
        buffer_append_text(&line, texts[symbol]);
        ends.items[depth] = line.count;
        const struct cost *self = call_node_self(&tree, node);
        uint64_t count =
            weight == WEIGHT_PERIOD ? self->weight : cost_add_rounded(&sum, self, selection->event);
        if (count)
            fprintf(out, "%s %" PRIu64 "\n", buffer_text(&line), count);
    }
    vec_free(&ends);
    vec_free(&line);
    arena_free(&arena);
    free(texts);
    call_tree_free(&tree);
}
