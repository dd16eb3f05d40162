#include "view/report_data.h"

#include "analysis/interval.h"
#include "view/escape.h"
#include "view/json.h"
#include "view/number.h"

#include <math.h>

enum { PERCENT_DECIMALS = 4, FIGURE_COUNT = 11 };

static const char *const figure_names[FIGURE_COUNT] = {
    "self",      "total",      "self_percent", "self_low",    "self_high",    "total_percent",
    "total_low", "total_high", "sys_percent",  "self_weight", "total_weight",
};

struct figures {
    double values[FIGURE_COUNT];
};

struct histogram table_build(const struct analysis *analysis, const struct selection *selection,
                             const struct table_request *request) {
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

double row_system_percent(const struct row *row, const struct profile_event *event) {
    if (event->flags & EVENT_USER_ONLY)
        return NAN;
    return percent_of((double)row->total.system, (double)row->total.weight);
}

static struct figures figures_of(const struct row *row, const struct selection *selection) {
    struct share self = share_of(&row->self, &selection->base);
    struct share total = share_of(&row->total, &selection->base);
    return (struct figures){{
        round(cost_samples(&row->self, selection->event)),
        round(cost_samples(&row->total, selection->event)),
        self.percent,
        self.low,
        self.high,
        total.percent,
        total.low,
        total.high,
        row_system_percent(row, selection->event),
        (double)row->self.weight,
        (double)row->total.weight,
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

static void write_json_details(struct json *json, const struct histogram *table,
                               const struct row *row) {
    const struct symbol *symbol = row_symbol(table->analysis, row);
    if (sort_keys_have(&table->keys, SORT_SYMBOL)) {
        json_bool(json, "inlined", row->inlined);
        json_bool(json, "kernel", symbol->kind == SYMBOL_KERNEL);
        if (*symbol->qualifier)
            json_string(json, "qualifier", symbol->qualifier);
    }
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
        struct figures figures = figures_of(row, selection);
        for (size_t i = 0; i < FIGURE_COUNT; i++)
            json_number(json, figure_names[i], figures.values[i], PERCENT_DECIMALS);
        write_json_details(json, table, row);
        json_close(json);
    }
    vec_free(&text);
}

static void write_json_event(struct json *json, const struct analysis *analysis,
                             const struct selection *selection,
                             const struct table_request *request) {
    const struct profile_event *event = selection->event;
    json_string(json, "event", event->name);
    json_string(json, "unit", unit_name(event->unit));
    json_number(json, "samples", cost_samples(&selection->base, event), 0);
    json_number(json, "kept_samples", cost_samples(&selection->kept, event), 0);
    json_integer(json, "weight", selection->base.weight);
    struct histogram table = table_build(analysis, selection, request);
    json_open_array(json, "rows", JSON_LINES);
    write_json_rows(json, &table, selection);
    json_close(json);
    histogram_free(&table);
}

void write_report_json(FILE *out, const struct analysis *analysis, const selection_vec *selections,
                       const struct table_request *request) {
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
        struct figures figures = figures_of(row, selection);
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
                      const struct table_request *request) {
    for (size_t i = 0; i < request->keys.count; i++)
        fprintf(out, "%s,", sort_key_name(request->keys.items[i]));
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        fprintf(out, "%s,", figure_names[i]);
    fputs("event\n", out);
    vec_each (selection, selections) {
        struct histogram table = table_build(analysis, selection, request);
        write_csv_rows(out, &table, selection);
        histogram_free(&table);
    }
}
