#include "view/annotation.h"

#include "analysis/interval.h"
#include "base/text.h"

#include <inttypes.h>

enum { DECIMALS = 3 };

static void write_share(struct json *json, const struct selection *selection,
                        const struct cost *self, const struct cost *base) {
    struct share share = share_of(self, base);
    json_number(json, "self", cost_samples(self, selection->event), DECIMALS);
    json_number(json, "self_percent", share.percent, DECIMALS);
    json_number(json, "self_low", share.low, DECIMALS);
    json_number(json, "self_high", share.high, DECIMALS);
}

/* As text, since readers of JSON round large numbers. */
static void write_address(struct json *json, const char *key, uint64_t address) {
    char text[24];
    snprintf(text, sizeof text, "0x%" PRIx64, address);
    json_string(json, key, text);
}

static void write_instruction(struct json *json, const struct annotation_line *line) {
    struct buffer bytes = {0};
    buffer_append_hex(&bytes, line->bytes, line->size);
    write_address(json, "address", line->address);
    json_string(json, "bytes", buffer_text(&bytes));
    json_string(json, "target", line->target);
    vec_free(&bytes);
}

static void write_line(struct json *json, const struct selection *selection,
                       const struct annotation_line *line, const struct cost *base) {
    static const char *const kinds[] = {
        [LINE_PART] = "part", [LINE_SOURCE] = "source", [LINE_INSTRUCTION] = "instruction"};
    json_open_object(json, NULL, JSON_FLAT);
    json_string(json, "kind", kinds[line->kind]);
    json_string(json, "text", line->text);
    write_share(json, selection, &line->self, base);
    json_number(json, "in_calls", cost_samples(&line->calls, selection->event), DECIMALS);
    if (line->kind == LINE_PART) {
        write_address(json, "address", line->address);
        json_integer(json, "size", line->size);
    } else {
        json_string(json, "file", line->file);
        json_integer(json, "line", line->line);
        json_string(json, "inlined", line->function);
    }
    if (line->kind == LINE_SOURCE)
        json_bool(json, "doubtful", line->doubtful);
    if (line->kind == LINE_INSTRUCTION)
        write_instruction(json, line);
    json_close(json);
}

static void write_lines(struct json *json, const char *key, const struct selection *selection,
                        const annotation_line_vec *lines, const struct cost *base) {
    json_open_array(json, key, JSON_LINES);
    vec_each (line, lines)
        if (line->kind != LINE_FILE && line->kind != LINE_GAP)
            write_line(json, selection, line, base);
    json_close(json);
}

void write_annotation_json(struct json *json, const struct analysis *analysis,
                           const struct selection *selection, const struct annotation *annotation,
                           const struct annotation_style *style) {
    const struct symbol *symbol = analysis_symbol(analysis, annotation->symbol);
    const struct cost *base = annotation_base(annotation, selection, style);
    json_open_object(json, NULL, JSON_LINES);
    json_string(json, "symbol", symbol->name);
    json_string(json, "dso", symbol->module);
    write_share(json, selection, &annotation->self, &selection->base);
    json_open_array(json, "notes", JSON_FLAT);
    vec_each (note, &annotation->notes)
        json_string(json, NULL, *note);
    json_close(json);
    write_lines(json, "hottest", selection, &annotation->hottest, base);
    if (!style->summary_only)
        write_lines(json, "lines", selection, &annotation->lines, base);
    json_close(json);
}
