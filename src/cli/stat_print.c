/* The counts as rows, and those rows as text. */
#include "base/text.h"
#include "base/units.h"
#include "cli/stat.h"
#include "view/escape.h"
#include "view/number.h"

#include <math.h>

enum { VALUE_WIDTH = 18, METRIC_WIDTH = 28 };

typedef VEC(struct stat_row) row_list;

struct widths {
    size_t label, unit, name;
};

static struct stat_row make_row(const struct ledger *ledger, const struct ledger_part *part,
                                size_t index) {
    const struct event *event = &ledger->events->items[index];
    const struct count *count = &part->counts[index];
    struct stat_row row = {ledger, part, event, count};
    row.value = count->value.mean / (event->counts_time ? (double)MILLISECOND : 1);
    row.unit = event->counts_time ? "msec" : event->unit ? event->unit : "";
    row.decimals = event->counts_time || event->scale != floor(event->scale) ? 2 : 0;
    row.percent_running =
        count->enabled.mean > 0 ? 100 * count->running.mean / count->enabled.mean : 100;
    row.metric = ledger_metric(ledger, part, index);
    if (count->state == COUNT_UNSUPPORTED)
        row.missing = "<not supported>";
    if (count->state == COUNT_NOT_COUNTED) {
        row.missing = "<not counted>";
        row.percent_running = 0;
    }
    return row;
}

static int compare_threads(const void *first, const void *second) {
    const struct stat_row *a = first, *b = second;
    if (a->event != b->event)
        return ORDER_OF(a->event, b->event);
    return a->value != b->value ? ORDER_OF(b->value, a->value) : ORDER_OF(a->part, b->part);
}

static int compare_cpus(const void *first, const void *second) {
    const struct stat_row *a = first, *b = second;
    return a->event != b->event ? ORDER_OF(a->event, b->event) : ORDER_OF(a->part, b->part);
}

/* In perf's order. Of a whole machine's threads, most do nothing and are left out. */
static void make_rows(const struct ledger *ledger, const struct target_request *request,
                      row_list *rows) {
    bool busy_only =
        ledger->parting == BY_THREAD && !request->processes.count && !request->threads.count;
    vec_each (part, &ledger->parts) {
        for (size_t i = 0; i < ledger->events->count; i++) {
            const struct count *count = &part->counts[i];
            if (count->state != COUNT_ABSENT && (!busy_only || count->value.mean > 0))
                vec_push(rows, make_row(ledger, part, i));
        }
    }
    if (ledger->parting <= BY_CPU)
        vec_sort(rows, ledger->parting == BY_THREAD ? compare_threads : compare_cpus);
}

/* Appends printable text, and spaces up to `width`. Gives the columns that the text took. */
static size_t append_padded(struct buffer *line, const char *text, size_t width) {
    size_t start = line->count;
    buffer_append_printable(line, text);
    size_t taken = text_width(buffer_text(line) + start);
    buffer_printf(line, "%*s", (int)(MAX_OF(width, taken) - taken), "");
    return taken;
}

static struct widths measure_rows(const row_list *rows) {
    struct widths widths = {.unit = 4, .name = 24};
    struct buffer scratch = {0};
    vec_each (row, rows) {
        size_t label = append_padded(&scratch, row->part->label, 0);
        size_t name = append_padded(&scratch, row->event->name, 0);
        widths.label = MAX_OF(widths.label, label);
        widths.name = MAX_OF(widths.name, name);
        widths.unit = MAX_OF(widths.unit, strlen(row->unit));
    }
    vec_free(&scratch);
    return widths;
}

static void append_value(struct buffer *line, const struct stat_row *row, bool plain) {
    if (row->missing) {
        buffer_printf(line, "%*s", VALUE_WIDTH, row->missing);
    } else if (plain) {
        buffer_printf(line, "%*.*f", VALUE_WIDTH, row->decimals, row->value);
    } else if (row->decimals) {
        double hundredths = round(row->value * 100);
        buffer_printf(line, "%*s.%02.0f", VALUE_WIDTH - 3,
                      format_count(floor(hundredths / 100)).text, fmod(hundredths, 100));
    } else {
        buffer_printf(line, "%*s", VALUE_WIDTH, format_count(row->value).text);
    }
}

static void append_margin(struct buffer *line, const struct spread *spread) {
    if (spread->count > 1 && spread->mean > 0)
        buffer_printf(line, "  ( ± %5.2f%% )", 100 * spread_margin(spread) / spread->mean);
}

static void end_line(struct buffer *line) {
    while (line->count && vec_last(line) == ' ')
        line->count--;
    buffer_append_text(line, "\n");
}

static void append_text_row(struct buffer *line, const struct stat_row *row, struct widths widths,
                            bool plain) {
    if (row->time)
        buffer_printf(line, "%16s ", row->time);
    append_padded(line, row->part->label, widths.label);
    if (row->ledger->parting > BY_CPU)
        buffer_printf(line, " %4d", row->part->cpu_count);
    append_value(line, row, plain);
    buffer_printf(line, " %-*s ", (int)widths.unit, row->unit);
    append_padded(line, row->event->name, widths.name);
    const struct metric *metric = &row->metric;
    if (metric->unit)
        buffer_printf(line, " # %8.*f%s%-*s", metric->decimals, metric->value,
                      metric->is_percent ? "% " : " ", METRIC_WIDTH - 1 - metric->is_percent,
                      metric->unit);
    else
        buffer_printf(line, "%*s", METRIC_WIDTH + 11, "");
    append_margin(line, &row->count->value);
    if (!row->missing && row->percent_running < 99.995)
        buffer_printf(line, "  (%.2f%%)", row->percent_running);
    if (row->count->incomplete)
        buffer_append_text(line, "  (at least)");
    if (row->count->from_usage)
        buffer_append_text(line, "  (getrusage)");
    end_line(line);
}

static bool is_text(const struct stat_settings *settings) {
    return !settings->separator && !settings->json;
}

static void append_rows(struct buffer *out, const struct ledger *ledger, const char *time,
                        bool is_mean, const struct stat_settings *settings) {
    row_list rows = {0};
    make_rows(ledger, &settings->request, &rows);
    struct widths widths = measure_rows(&rows);
    vec_each (row, &rows) {
        row->time = time;
        row->is_mean = is_mean;
        if (is_text(settings))
            append_text_row(out, row, widths, settings->plain_numbers);
        else
            (settings->json ? stat_append_json : stat_append_csv)(out, row, settings);
    }
    vec_free(&rows);
}

/* In one write, so that the command's own output does not land inside a line. */
static void flush(struct stat_printer *printer, struct buffer *out) {
    fputs(buffer_text(out), printer->out);
    fflush(printer->out);
    vec_free(out);
}

void stat_print_interval(struct stat_printer *printer, const struct ledger *ledger, uint64_t time) {
    struct buffer out = {0};
    if (!printer->has_heading && is_text(printer->settings))
        buffer_printf(&out, "#%15s %*s unit events\n", "time", VALUE_WIDTH, "counts");
    printer->has_heading = true;
    char *seconds = xasprintf("%.9f", (double)time / SECOND);
    append_rows(&out, ledger, seconds, false, printer->settings);
    free(seconds);
    flush(printer, &out);
}

static void append_seconds(struct buffer *out, const struct spread *time, const char *what) {
    if (time->count == 1)
        buffer_printf(out, "%*.9f seconds %s", VALUE_WIDTH, time->mean / SECOND, what);
    else
        buffer_printf(out, "%*.6f ± %.6f seconds %-12s", VALUE_WIDTH, time->mean / SECOND,
                      spread_margin(time) / SECOND, what);
    append_margin(out, time);
    end_line(out);
}

static void append_table(struct buffer *out, const u64_vec *runs, double mean) {
    vec_each (run, runs)
        buffer_printf(out, "%*.6f (%+.6f) seconds in run %td\n", VALUE_WIDTH, (double)*run / SECOND,
                      ((double)*run - mean) / SECOND, run - runs->items + 1);
    buffer_append_text(out, "\n");
}

static void append_times(struct buffer *out, const struct ledger *ledger) {
    append_seconds(out, &ledger->elapsed, "time elapsed");
    if (ledger->user_time.count) {
        buffer_append_text(out, "\n");
        append_seconds(out, &ledger->user_time, "user");
        append_seconds(out, &ledger->system_time, "sys");
    }
    buffer_append_text(out, "\n");
}

void stat_print_totals(struct stat_printer *printer, const struct ledger *ledger, const char *title,
                       const u64_vec *runs) {
    const struct stat_settings *settings = printer->settings;
    struct buffer out = {0};
    if (!is_text(settings)) {
        append_rows(&out, ledger, printer->has_heading ? STAT_SUMMARY : NULL, settings->runs != 1,
                    settings);
        flush(printer, &out);
        return;
    }
    buffer_append_text(&out, "\n Performance counter stats for ");
    buffer_append_printable(&out, title);
    if (runs->count > 1)
        buffer_printf(&out, " (%zu runs), as means ± their 95%% interval", runs->count);
    buffer_append_text(&out, ":\n\n");
    append_rows(&out, ledger, NULL, runs->count > 1, settings);
    buffer_append_text(&out, ledger->events->count ? "\n" : "");
    if (settings->table)
        append_table(&out, runs, ledger->elapsed.mean);
    append_times(&out, ledger);
    flush(printer, &out);
}
