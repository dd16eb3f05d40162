/* stat -x and stat -j. */
#include "base/text.h"
#include "cli/stat.h"
#include "view/escape.h"

static double relative_error(const struct stat_row *row) {
    const struct spread *value = &row->count->value;
    return value->mean > 0 ? 100 * spread_error(value) / value->mean : 0;
}

static void append_quoted(struct buffer *line, const char *text) {
    buffer_append_text(line, "\"");
    for (; *text; text++)
        buffer_printf(line, *text == '"' ? "\"%c" : "%c", *text);
    buffer_append_text(line, "\"");
}

/* A field is quoted only if it would otherwise fall apart, and never reads as a formula. */
static void append_name(struct buffer *line, const char *name, const char *separator) {
    struct buffer field = {0};
    buffer_append_text(&field, *name && strchr("=+-@", *name) ? "'" : "");
    buffer_append_printable(&field, name);
    const char *text = buffer_text(&field);
    if (strstr(text, separator) || strchr(text, '"'))
        append_quoted(line, text);
    else
        buffer_append_text(line, text);
    buffer_append_text(line, separator);
    vec_free(&field);
}

void stat_append_csv(struct buffer *line, const struct stat_row *row,
                     const struct stat_settings *settings) {
    const char *separator = settings->separator;
    if (row->time)
        buffer_printf(line, "%16s%s", row->time, separator);
    if (row->ledger->parting != BY_NOTHING)
        append_name(line, row->part->label, separator);
    if (row->ledger->parting > BY_CPU)
        buffer_printf(line, "%d%s", row->part->cpu_count, separator);
    if (row->missing)
        buffer_printf(line, "%s%s", row->missing, separator);
    else
        buffer_printf(line, "%.*f%s", row->decimals, row->value, separator);
    append_name(line, row->unit, separator);
    append_name(line, row->event->name, separator);
    if (settings->request.cgroup)
        append_name(line, settings->request.cgroup, separator);
    if (row->is_mean)
        buffer_printf(line, "%.2f%%%s", relative_error(row), separator);
    buffer_printf(line, "%.0f%s%.2f%s", row->count->running.mean, separator, row->percent_running,
                  separator);
    if (row->metric.unit)
        buffer_printf(line, "%.*f", row->metric.decimals, row->metric.value);
    buffer_printf(line, "%s%s\n", separator, row->metric.unit ? row->metric.unit : "");
}

static void append_member(struct buffer *line, const char *key, const char *text) {
    buffer_printf(line, "\"%s\" : ", key);
    append_json_string(line, text);
    buffer_append_text(line, ", ");
}

static void append_part(struct buffer *line, const struct stat_row *row) {
    static const char *const keys[] = {
        [BY_THREAD] = "thread", [BY_CPU] = "cpu",       [BY_CORE] = "core",
        [BY_DIE] = "die",       [BY_SOCKET] = "socket", [BY_NODE] = "node"};
    enum parting parting = row->ledger->parting;
    if (parting != BY_NOTHING)
        append_member(line, keys[parting],
                      row->part->label + (parting == BY_CPU ? strlen("CPU") : 0));
    if (parting > BY_CPU)
        buffer_printf(line, "\"aggregate-number\" : %d, ", row->part->cpu_count);
}

void stat_append_json(struct buffer *line, const struct stat_row *row,
                      const struct stat_settings *settings) {
    buffer_append_text(line, "{");
    if (row->time && !text_equal(row->time, STAT_SUMMARY))
        buffer_printf(line, "\"interval\" : %s, ", row->time);
    append_part(line, row);
    if (row->missing)
        append_member(line, "counter-value", row->missing);
    else
        buffer_printf(line, "\"counter-value\" : \"%f\", ", row->value);
    append_member(line, "unit", row->unit);
    append_member(line, "event", row->event->name);
    if (settings->request.cgroup)
        append_member(line, "cgroup", settings->request.cgroup);
    if (row->is_mean)
        buffer_printf(line, "\"variance\" : %.2f, ", relative_error(row));
    buffer_printf(line,
                  "\"event-runtime\" : %.0f, \"pcnt-running\" : %.2f, \"metric-value\" : %f, "
                  "\"metric-unit\" : \"%s\"}\n",
                  row->count->running.mean, row->percent_running, row->metric.value,
                  row->metric.unit ? row->metric.unit : "");
}
