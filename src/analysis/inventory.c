#include "analysis/inventory.h"

#include "base/text.h"

#define NO_MODULE UINT32_MAX

/* Returns the index of each object's module. */
static uint32_t *list_modules(const struct profile *profile, struct inventory *inventory) {
    uint32_t *indexes = xcalloc(profile->objects.count + 1, sizeof *indexes);
    struct intern_table known = {0};
    struct buffer key = {0};
    for (size_t i = 0; i < profile->objects.count; i++) {
        const struct profile_object *object = &profile->objects.items[i];
        indexes[i] = NO_MODULE;
        if (object->kind == CODE_TRUNCATED)
            continue;
        key.count = 0;
        buffer_printf(&key, "%s\n%s\n%s", object->name, object->path, object->build_id);
        indexes[i] = intern_text(&known, buffer_text(&key)) - 1;
        if (indexes[i] == inventory->modules.count)
            vec_push(&inventory->modules, (struct module_use){object});
    }
    intern_table_free(&known);
    vec_free(&key);
    return indexes;
}

static void count_leaf(const struct analysis *analysis, const struct label *leaf, double samples,
                       struct module_use *module) {
    module->samples += samples;
    module->with_lines += leaf->line ? samples : 0;
    if (analysis->profile->functions.items[leaf->function].flags & FUNCTION_UNNAMED)
        module->unnamed += samples;
}

static int compare_modules(const void *left, const void *right) {
    const struct module_use *a = left, *b = right;
    return a->samples != b->samples ? ORDER_OF(b->samples, a->samples)
                                    : ORDER_OF(a->object, b->object);
}

static void list_properties(const struct profile *profile, struct inventory *inventory) {
    struct intern_table keys = {0};
    vec_each (segment, &profile->segments)
        vec_each (property, &segment->properties)
            if (!text_equal(property->key, PROPERTY_CGROUP) &&
                intern_text(&keys, property->key) > inventory->properties.count)
                vec_push(&inventory->properties,
                         (struct profile_property){
                             property->key, profile_segment_property(segment, property->key)});
    intern_table_free(&keys);
}

static void name_all_hosts(const struct analysis *analysis, struct inventory *inventory) {
    vec_each (host, &analysis->hosts.keys)
        buffer_printf(&inventory->hosts, "%s%s", inventory->hosts.count ? ", " : "",
                      (const char *)host->bytes);
    vec_each (property, &inventory->properties)
        if (text_equal(property->key, PROPERTY_HOST))
            property->value = buffer_text(&inventory->hosts);
}

struct inventory inventory_take(const struct analysis *analysis, const selection_vec *selections) {
    struct inventory inventory = {0};
    list_properties(analysis->profile, &inventory);
    name_all_hosts(analysis, &inventory);
    uint32_t *modules = list_modules(analysis->profile, &inventory);
    struct map processes = {0}, threads = {0}, stacks = {0};
    vec_each (selection, selections) {
        vec_each (cell, &selection->cells) {
            map_put(&processes, analysis->threads[cell->thread].process, true);
            map_put(&threads, analysis->threads[cell->thread].thread, true);
            map_put(&stacks, cell->stack, true);
            const struct label *leaf =
                analysis_label(analysis, analysis->shape.stacks[cell->stack].leaf);
            if (leaf->frame == NO_FRAME)
                continue;
            uint32_t module = modules[analysis->profile->frames.items[leaf->frame].object];
            if (module < inventory.modules.count)
                count_leaf(analysis, leaf, cost_samples(&cell->cost, selection->event),
                           &inventory.modules.items[module]);
        }
    }
    inventory.processes = processes.count;
    inventory.threads = threads.count;
    inventory.stacks = stacks.count;
    vec_sort(&inventory.modules, compare_modules);
    map_free(&processes);
    map_free(&threads);
    map_free(&stacks);
    free(modules);
    return inventory;
}

void inventory_free(struct inventory *inventory) {
    vec_free(&inventory->properties);
    vec_free(&inventory->hosts);
    vec_free(&inventory->modules);
}
