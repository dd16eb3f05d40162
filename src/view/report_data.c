/* Reports for programs: JSON and CSV. */
#include "analysis/interval.h"
#include "view/escape.h"
#include "view/json.h"
#include "view/number.h"
#include "view/report.h"

#include <math.h>

enum { PERCENT_DECIMALS = 4, FIGURE_COUNT = 11 };

static const char *const figure_names[FIGURE_COUNT] = {
    "self",      "total",      "self_percent", "self_low",    "self_high",    "total_percent",
    "total_low", "total_high", "sys_percent",  "self_weight", "total_weight",
};

struct figures {
    double values[FIGURE_COUNT];
};

static struct figures figures_of(const struct cost *self_cost, const struct cost *total_cost,
                                 const struct selection *selection) {
    struct share self = share_of(self_cost, &selection->base);
    struct share total = share_of(total_cost, &selection->base);
    return (struct figures){{
        round(cost_samples(self_cost, selection->event)),
        round(cost_samples(total_cost, selection->event)),
        self.percent,
        self.low,
        self.high,
        total.percent,
        total.low,
        total.high,
        system_percent(total_cost, selection->event),
        (double)self_cost->weight,
        (double)total_cost->weight,
    }};
}

static bool is_number(enum sort_key key) {
    return key == SORT_PID || key == SORT_TID || key == SORT_CPU;
}

static const char *key_text(const struct histogram *table, const struct row *row, enum sort_key key,
                            struct buffer *text) {
    text->count = 0;
    row_append_key(table->analysis, row, key, text);
    return buffer_text(text);
}

static void write_json_figures(struct json *json, struct figures figures) {
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        json_number(json, figure_names[i], figures.values[i], PERCENT_DECIMALS);
}

static void write_json_marks(struct json *json, const struct symbol *symbol, bool inlined) {
    json_bool(json, "inlined", inlined);
    json_bool(json, "kernel", symbol->kind == SYMBOL_KERNEL);
    if (*symbol->qualifier)
        json_string(json, "qualifier", symbol->qualifier);
    if (symbol->flags & FUNCTION_DOUBTFUL)
        json_bool(json, "doubtful", true);
}

static void write_json_details(struct json *json, const struct histogram *table,
                               const struct row *row) {
    if (sort_keys_have(&table->keys, SORT_SYMBOL))
        write_json_marks(json, row_symbol(table->analysis, row), row->inlined);
    if (sort_keys_have(&table->keys, SORT_SRCFILE) || sort_keys_have(&table->keys, SORT_SRCLINE))
        json_string(json, "path", analysis_label(table->analysis, row->label)->file);
}

static void write_json_rows(struct json *json, const struct histogram *table,
                            const struct selection *selection) {
    struct buffer text = {0};
    vec_each (row, &table->rows) {
        json_open_object(json, NULL, JSON_FLAT);
        for (size_t i = 0; i < table->keys.count; i++) {
            enum sort_key key = table->keys.items[i];
            (is_number(key) ? json_literal : json_string)(json, sort_key_name(key),
                                                          key_text(table, row, key, &text));
        }
        write_json_figures(json, figures_of(&row->self, &row->total, selection));
        write_json_details(json, table, row);
        json_close(json);
    }
    vec_free(&text);
}

/* A flat list, since a tree can be deeper than parsers nest. */
static void write_json_tree(struct json *json, const struct analysis *analysis,
                            const struct selection *selection,
                            const struct report_request *request) {
    outline lines = report_outline(analysis, selection, request);
    json_open_array(json, "tree", JSON_LINES);
    vec_each (line, &lines) {
        const struct symbol *symbol = analysis_symbol(analysis, line->symbol);
        json_open_object(json, NULL, JSON_FLAT);
        json_integer(json, "depth", line->depth);
        json_string(json, "symbol", symbol->name);
        json_string(json, "dso", symbol->module);
        write_json_figures(json, figures_of(&line->self, &line->total, selection));
        write_json_marks(json, symbol, line->inlined);
        json_close(json);
    }
    json_close(json);
    vec_free(&lines);
}

static void write_json_event(struct json *json, const struct analysis *analysis,
                             const struct selection *selection,
                             const struct report_request *request) {
    const struct profile_event *event = selection->event;
    json_string(json, "event", event->name);
    json_string(json, "unit", unit_name(event->unit));
    json_number(json, "samples", round(cost_samples(&selection->base, event)), 0);
    json_number(json, "kept_samples", round(cost_samples(&selection->kept, event)), 0);
    json_integer(json, "weight", selection->base.weight);
    struct histogram table = report_table(analysis, selection, request);
    json_open_array(json, "rows", JSON_LINES);
    write_json_rows(json, &table, selection);
    json_close(json);
    histogram_free(&table);
    if (request->tree)
        write_json_tree(json, analysis, selection, request);
}

void write_report_json(FILE *out, const struct analysis *analysis, const selection_vec *selections,
                       const struct report_request *request) {
    const struct selection *first = selections_main(selections);
    const struct selection nothing = {&(const struct profile_event){.name = ""}};
    struct json json = {out};
    json_open_object(&json, NULL, JSON_LINES);
    write_json_event(&json, analysis, first ? first : &nothing, request);
    json_open_array(&json, "other_events", JSON_LINES);
    vec_each (selection, selections) {
        if (selection == first)
            continue;
        json_open_object(&json, NULL, JSON_LINES);
        write_json_event(&json, analysis, selection, request);
        json_close(&json);
    }
    json_close(&json);
    json_close(&json);
}

static void write_csv_rows(FILE *out, const struct histogram *table,
                           const struct selection *selection) {
    struct buffer line = {0}, text = {0};
    vec_each (row, &table->rows) {
        line.count = 0;
        for (size_t i = 0; i < table->keys.count; i++) {
            enum sort_key key = table->keys.items[i];
            (is_number(key) ? buffer_append_text
                            : append_csv_field)(&line, key_text(table, row, key, &text));
            vec_push(&line, ',');
        }
        struct figures figures = figures_of(&row->self, &row->total, selection);
        for (size_t i = 0; i < FIGURE_COUNT; i++) {
            struct number_text number = format_decimal(figures.values[i], PERCENT_DECIMALS);
            buffer_printf(&line, "%s,", isnan(figures.values[i]) ? "" : number.text);
        }
        append_csv_field(&line, selection->event->name);
        fprintf(out, "%s\n", buffer_text(&line));
    }
    vec_free(&line);
    vec_free(&text);
}

void write_report_csv(FILE *out, const struct analysis *analysis, const selection_vec *selections,
                      const struct report_request *request) {
    for (size_t i = 0; i < request->keys.count; i++)
        fprintf(out, "%s,", sort_key_name(request->keys.items[i]));
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        fprintf(out, "%s,", figure_names[i]);
    fputs("event\n", out);
    vec_each (selection, selections) {
        struct histogram table = report_table(analysis, selection, request);
        write_csv_rows(out, &table, selection);
        histogram_free(&table);
    }
}
