#include "analysis/matching.h"

#include "base/text.h"

enum { MAIN_PROGRAM = 0, BOTH_SIDES = 1 << BEFORE | 1 << AFTER };

static bool has_own_program(struct matching *matching, const struct run *run) {
    return run->program && map_get(&matching->sides_of_module,
                                   intern_text(&matching->texts, run->program)) != BOTH_SIDES;
}

static void pair_programs(struct matching *matching, const run_vec sides[SIDE_COUNT]) {
    for (int side = 0; side < SIDE_COUNT; side++) {
        vec_each (run, &sides[side]) {
            vec_each (module, &run->modules) {
                uint32_t name = intern_text(&matching->texts, module->name);
                map_put(&matching->sides_of_module, name,
                        map_get(&matching->sides_of_module, name) | 1u << side);
            }
        }
    }
    for (int side = 0; side < SIDE_COUNT; side++)
        vec_each (run, &sides[side])
            if (has_own_program(matching, run))
                matching->programs[side] = run->program;
    if (!matching->programs[BEFORE] || !matching->programs[AFTER])
        matching->programs[BEFORE] = matching->programs[AFTER] = NULL;
}

/* Versions of a library are one module. */
static uint32_t module_id(struct matching *matching, const struct run *run, uint32_t module) {
    const char *name = run->modules.items[module].name, *version = strstr(name, ".so.");
    if (matching->programs[BEFORE] && has_own_program(matching, run) &&
        text_equal(name, run->program))
        return MAIN_PROGRAM;
    return intern_bytes(&matching->texts, name,
                        version ? (size_t)(version - name) + strlen(".so") : strlen(name));
}

static void learn_run(struct matching *matching, const struct run *run) {
    for (uint32_t i = 0; i < run->modules.count; i++) {
        const char *build_id = run->modules.items[i].build_id;
        uint32_t module = module_id(matching, run, i),
                 build = intern_text(&matching->texts, build_id);
        if (map_get_or_put(&matching->builds, module, build) != build || !*build_id)
            map_put(&matching->rebuilt, module, true);
    }
    vec_each (function, &run->functions)
        if (function->has_namesakes)
            map_put(&matching->has_namesakes,
                    map_pair(intern_text(&matching->texts, function->name),
                             module_id(matching, run, function->module)),
                    true);
}

struct matching matching_new(const run_vec sides[SIDE_COUNT]) {
    struct matching matching = {0};
    pair_programs(&matching, sides);
    for (int side = 0; side < SIDE_COUNT; side++)
        vec_each (run, &sides[side])
            learn_run(&matching, run);
    return matching;
}

struct match matching_find(struct matching *matching, const struct run *run,
                           const struct run_function *function) {
    struct match match = {.name = function->name, .qualifier = ""};
    uint32_t module = module_id(matching, run, function->module);
    const char *identity = function->name, *offset = strrchr(function->name, '+');
    /* An address means nothing in another build. */
    if (function->unnamed && map_get(&matching->rebuilt, module))
        identity = match.name = "[unnamed]";
    else if (function->unnamed && offset)
        identity = offset;
    uint32_t name = intern_text(&matching->texts, identity);
    if (map_get(&matching->has_namesakes, map_pair(name, module)))
        match.qualifier = function->file;
    uint32_t key[] = {name, module, intern_text(&matching->texts, match.qualifier),
                      function->kind == SYMBOL_KERNEL};
    match.id = intern_bytes(&matching->matches, key, sizeof key) - 1;
    return match;
}

void matching_free(struct matching *matching) {
    intern_table_free(&matching->texts);
    intern_table_free(&matching->matches);
    map_free(&matching->sides_of_module);
    map_free(&matching->builds);
    map_free(&matching->rebuilt);
    map_free(&matching->has_namesakes);
}
