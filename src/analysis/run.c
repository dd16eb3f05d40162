#include "analysis/run.h"

#include "analysis/histogram.h"
#include "analysis/lookup.h"
#include "base/text.h"

static uint32_t module_of(struct run *run, const struct analysis *analysis,
                          const struct label *label, struct intern_table *known) {
    const struct profile *profile = analysis->profile;
    const char *name = analysis_symbol(analysis, label->symbol)->module, *build_id = "";
    if (label->frame != NO_FRAME)
        build_id = profile->objects.items[profile->frames.items[label->frame].object].build_id;
    char *key = xasprintf("%s\n%s", name, build_id);
    uint32_t index = intern_text(known, key) - 1;
    free(key);
    if (index == run->modules.count)
        vec_push(&run->modules, (struct run_module){arena_strdup(&run->arena, name),
                                                    arena_strdup(&run->arena, build_id)});
    return index;
}

static void add_functions(struct run *run, const struct analysis *analysis,
                          const struct selection *selection) {
    struct histogram table = histogram_build(analysis, &selection->cells, &DEFAULT_SORT_KEYS);
    struct intern_table modules = {0};
    vec_each (row, &table.rows) {
        const struct label *label = analysis_label(analysis, row->label);
        const struct symbol *symbol = row_symbol(analysis, row);
        bool has_namesakes = *symbol->qualifier && *label->file;
        uint32_t module = module_of(run, analysis, label, &modules);
        if (!row->self.weight)
            continue;
        struct run_function function = {
            .name = arena_strdup(&run->arena, symbol->name),
            .file = arena_strdup(&run->arena,
                                 has_namesakes ? symbol->qualifier : path_basename(label->file)),
            .module = module,
            .kind = symbol->kind,
            .unnamed = symbol->flags & FUNCTION_UNNAMED,
            .has_namesakes = has_namesakes,
            .self = row->self,
        };
        vec_push(&run->functions, function);
    }
    intern_table_free(&modules);
    histogram_free(&table);
}

struct run run_from(const struct analysis *analysis, const struct selection *selection) {
    struct run run = {
        .event = *selection->event,
        .total = selection->kept,
        .unseen = settings_have_filters(analysis->settings) ? 0 : selection_unseen(selection),
        .duration = analysis_duration(analysis),
    };
    run.event.name = arena_strdup(&run.arena, run.event.name);
    run.event.format = "";
    const char *program = main_program(analysis, &selection->cells);
    run.program = program ? arena_strdup(&run.arena, program) : NULL;
    add_functions(&run, analysis, selection);
    return run;
}

void runs_free(run_vec *runs) {
    vec_each (run, runs) {
        vec_free(&run->modules);
        vec_free(&run->functions);
        arena_free(&run->arena);
    }
    vec_free(runs);
}
