#include "view/flame/document.h"

#include "base/text.h"
#include "view/escape.h"
#include "view/header.h"
#include "view/number.h"

/* A line's text is left out if fewer than one in this many samples pass through it. */
enum { SOURCE_RARITY_LIMIT = 2000, SOURCE_LENGTH_LIMIT = 200 };

const char *flame_title(const struct profile *profile, const char *wanted) {
    const char *command = profile_property(profile, PROPERTY_COMMAND);
    /* The program's folder says little. */
    for (size_t size; command[size = strcspn(command, " /")] == '/';)
        command += size + 1;
    return wanted ? wanted : *command ? command : "Flame graph";
}

void flame_sentences(const struct analysis *analysis, const struct selection *selection,
                     string_vec *sentences) {
    vec_push(sentences, header_headline(selection));
    header_caveats_and_notes(analysis, selection, sentences);
    header_advice(analysis, selection, NULL, sentences);
}

void flame_json_text(struct json *json, const char *key, const char *text) {
    struct buffer printable = {0};
    buffer_append_printable(&printable, text);
    json_string(json, key, buffer_text(&printable));
    vec_free(&printable);
}

static void write_head(FILE *out, const char *title) {
    struct buffer escaped = {0};
    append_xml_text(&escaped, title);
    fprintf(out,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta name=\"generator\" content=\"perch " PERCH_VERSION "\">\n"
            "<title>%s</title>\n<style>\n%s</style>\n%s"
            "<script type=\"application/json\" id=\"description\">\n",
            buffer_text(&escaped), (const char *)flame_page_style, (const char *)flame_page_markup);
    vec_free(&escaped);
}

void flame_document_begin(struct json *json, const char *title, string_vec *sentences,
                          const struct profile_event *event) {
    write_head(json->out, title);
    json_open_object(json, NULL, JSON_LINES);
    json_open_array(json, "sentences", JSON_LINES);
    vec_each (sentence, sentences)
        flame_json_text(json, NULL, *sentence);
    json_close(json);
    string_vec_free(sentences);
    json_open_object(json, "event", JSON_FLAT);
    json_string(json, "unit", unit_name(event->unit));
    json_integer(json, "period", event->period);
    json_bool(json, "wall", event->flags & EVENT_WALL);
    json_bool(json, "userOnly", event->flags & EVENT_USER_ONLY);
    json_close(json);
}

static void write_function(struct json *json, const struct flame_function *function) {
    static const char *const kinds[] = {
        [SYMBOL_NATIVE] = "native",   [SYMBOL_KERNEL] = "kernel",     [SYMBOL_JIT] = "jit",
        [SYMBOL_UNKNOWN] = "unknown", [SYMBOL_TRUNCATED] = "unknown", [SYMBOL_GROUP] = "group",
    };
    const struct symbol *symbol = &function->symbol;
    json_open_object(json, NULL, JSON_FLAT);
    flame_json_text(json, "name", symbol->name);
    flame_json_text(json, "module", symbol->module);
    json_string(json, "kind", kinds[symbol->kind]);
    if (*symbol->qualifier)
        flame_json_text(json, "qualifier", symbol->qualifier);
    if (!text_equal(symbol->name, symbol->full_name) && strlen(symbol->full_name) < 400)
        flame_json_text(json, "fullName", symbol->full_name);
    if (function->inlined)
        json_bool(json, "inlined", true);
    if (function->is_fold)
        json_bool(json, "fold", true);
    if (symbol->flags & FUNCTION_DOUBTFUL)
        json_bool(json, "doubtful", true);
    json_close(json);
}

static void write_source(struct json *json, const struct flame_options *options,
                         const struct label *label) {
    const char *line = options->find_source(options->source_context, label);
    line += strspn(line, " \t");
    size_t length = strnlen(line, SOURCE_LENGTH_LIMIT);
    while (length && (line[length] & 0xc0) == 0x80)
        length--;
    char *text = xstrndup(line, length);
    if (*text)
        flame_json_text(json, NULL, text);
    free(text);
}

static void write_places(struct json *json, const struct flame_graph *graph,
                         const struct flame_options *options) {
    struct intern_table files = {0};
    json_open_array(json, "places", JSON_FLAT);
    vec_each (place, &graph->places) {
        json_open_array(json, NULL, JSON_FLAT);
        json_integer(json, NULL, place->function);
        if (graph->by_line && place->label->line) {
            json_integer(json, NULL, intern_text(&files, place->label->file) - 1);
            json_integer(json, NULL, place->label->line);
            if (options && options->find_source &&
                place->weight >= graph->nodes.items[0].weight / SOURCE_RARITY_LIMIT)
                write_source(json, options, place->label);
        }
        json_close(json);
    }
    json_close(json);
    json_open_array(json, "files", JSON_LINES);
    vec_each (file, &files.keys)
        flame_json_text(json, NULL, file->bytes);
    json_close(json);
    intern_table_free(&files);
}

void flame_document_end(struct json *json, const struct flame_graph *graph,
                        flame_entry_vec *entries, uint64_t period,
                        const struct flame_options *options) {
    FILE *out = json->out;
    json_open_array(json, "functions", JSON_LINES);
    vec_each (function, &graph->functions)
        write_function(json, function);
    json_close(json);
    write_places(json, graph, options);
    json_close(json);
    fputs("</script>\n<script type=\"text/plain\" id=\"columns\">", out);
    write_flame_columns(out, graph, entries, period);
    fprintf(out, "</script>\n<script>\n%s</script>\n</html>\n", (const char *)flame_page_script);
}
