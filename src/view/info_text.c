#include "analysis/inventory.h"
#include "base/text.h"
#include "base/units.h"
#include "view/cells.h"
#include "view/header.h"
#include "view/info.h"
#include "view/number.h"

#include <time.h>

enum { MOST_MODULES = 20, BUILD_ID_DIGITS = 12 };

PRINTF_LIKE(3, 4)
static void add_fact(struct text_table *facts, const char *name, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *value = xvasprintf(format, arguments);
    va_end(arguments);
    text_table_cell(facts, INK_FAINT, name);
    text_table_cell(facts, INK_PLAIN, value);
    free(value);
}

static void add_times(struct text_table *facts, const struct analysis *analysis) {
    const struct profile *profile = analysis->profile;
    time_t started = (time_t)(profile_start_wall(profile) / SECOND);
    const struct tm *date = started ? gmtime(&started) : NULL;
    char text[64];
    if (date && strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S UTC", date))
        add_fact(facts, "started", "%s", text);
    if (analysis_duration(analysis))
        add_fact(facts, "duration", "%s", format_time((double)analysis_duration(analysis)).text);
}

static void print_facts(const struct page *page, const struct analysis *analysis,
                        const struct inventory *inventory) {
    const struct profile *profile = analysis->profile;
    struct text_table facts = {0};
    text_table_column(&facts, "", COLUMN_TEXT);
    text_table_column(&facts, "", COLUMN_TEXT);
    vec_each (property, &inventory->properties)
        add_fact(&facts, property->key, "%s", property->value);
    add_times(&facts, analysis);
    add_fact(&facts, "processes", "%s", format_count((double)inventory->processes).text);
    add_fact(&facts, "threads", "%s", format_count((double)inventory->threads).text);
    add_fact(&facts, "stacks", "%s", format_count((double)inventory->stacks).text);
    if (profile->segments.count > 1)
        add_fact(&facts, "segments", "%zu", profile->segments.count);
    add_fact(&facts, "size", "%s", format_bytes((double)profile->size).text);
    add_fact(&facts, "complete", "%s", profile->damage.count ? "no" : "yes");
    text_table_print(&facts, &(struct page){page->out, page->colour});
}

static void print_event(const struct page *page, const struct analysis *analysis,
                        const struct selection *selection) {
    char *headline = header_headline(selection);
    page_print(page, INK_BOLD, "%s", headline);
    free(headline);
    for (int reason = TRUNCATION_NONE + 1; reason < TRUNCATION_COUNT; reason++) {
        const struct cost *cost = &selection->by_truncation[reason];
        if (cost->observations)
            page_print(page, INK_PLAIN, "  %s truncated: %s",
                       format_count(cost_samples(cost, selection->event)).text,
                       truncation_text(reason));
    }
    string_vec sentences = {0};
    header_caveats(analysis, selection, &sentences);
    print_sentences(page, &sentences);
}

static void add_module(struct text_table *table, const struct module_use *module) {
    bool sampled = module->samples > 0;
    double named = percent_of(module->samples - module->unnamed, module->samples);
    double with_lines = percent_of(module->with_lines, module->samples);
    char *build_id = xstrndup(module->object->build_id, BUILD_ID_DIGITS);
    text_table_cell(table, INK_PLAIN, format_count(module->samples).text);
    text_table_cell(table, INK_PLAIN, sampled ? format_percent(named).text : "");
    text_table_cell(table, INK_PLAIN, sampled ? format_percent(with_lines).text : "");
    text_table_cell(table, INK_FAINT, build_id);
    text_table_cell(table, INK_PLAIN,
                    *module->object->path ? module->object->path : module->object->name);
    free(build_id);
}

static void print_modules(const struct page *page, const struct inventory *inventory) {
    struct text_table table = {0};
    text_table_column(&table, "samples", COLUMN_NUMBER);
    text_table_column(&table, "named", COLUMN_NUMBER);
    text_table_column(&table, "lines", COLUMN_NUMBER);
    text_table_column(&table, "build ID", COLUMN_TEXT);
    text_table_column(&table, "module", COLUMN_TEXT);
    for (size_t i = 0; i < MIN_OF(inventory->modules.count, MOST_MODULES); i++)
        add_module(&table, &inventory->modules.items[i]);
    text_table_print(&table, page);
    if (inventory->modules.count > MOST_MODULES)
        page_print(page, INK_FAINT, "  --format json lists all %zu modules.",
                   inventory->modules.count);
}

void write_info_text(FILE *out, const struct analysis *analysis, const selection_vec *selections) {
    struct page page = page_for(out);
    struct inventory inventory = inventory_take(analysis, selections);
    print_facts(&page, analysis, &inventory);
    fputc('\n', out);
    vec_each (selection, selections)
        print_event(&page, analysis, selection);
    string_vec notes = {0};
    header_notes(analysis->profile, &notes);
    print_sentences(&page, &notes);
    if (inventory.modules.count) {
        fputc('\n', out);
        print_modules(&page, &inventory);
    }
    inventory_free(&inventory);
}
