#include "view/flame/flame.h"

#include "annotate/source.h"
#include "base/text.h"
#include "cli/reading.h"
#include "os/file_facts.h"
#include "view/number.h"

enum format { FORMAT_BY_NAME = -1, FORMAT_HTML, FORMAT_SVG };
enum { DEFAULT_WIDTH = 1200, NARROWEST = 300, WIDEST = 100000 };

struct flame_settings {
    struct reading reading;
    struct flame_options options;
    struct annotation_settings source;
    const char *output;
    int format;
    bool quiet;
};

struct source_search {
    const struct profile *profile;
    struct sources sources;
    uint64_t found;
};

/* The binary may have been built again since, but not the one that was recorded. */
static uint64_t latest_build_time(const struct profile *profile,
                                  const struct profile_object *object) {
    uint64_t written = file_facts_at(object->path).written,
             recorded = profile->segments.items[0].start_wall;
    return written && recorded ? MIN_OF(written, recorded) : MAX_OF(written, recorded);
}

static const char *find_source(void *context, const struct label *label) {
    struct source_search *search = context;
    const struct profile *profile = search->profile;
    const struct profile_object *object =
        &profile->objects.items[profile->frames.items[label->frame].object];
    struct source_request request = {label->file, object->build_id,
                                     latest_build_time(profile, object)};
    const struct source *source = sources_get(&search->sources, &request);
    const char *text = source->state >= SOURCE_PLAUSIBLE ? source_line(source, label->line) : "";
    search->found += *text != '\0';
    return text;
}

/* Returns how many lines of source it holds. */
static uint64_t write_page(FILE *out, const struct flame_settings *settings,
                           const struct selection *selection) {
    struct source_search search = {settings->reading.profile,
                                   {&settings->source, binary_cache_new()}};
    struct flame_options options = settings->options;
    options.find_source = settings->source.no_source ? NULL : find_source;
    options.source_context = &search;
    write_flame_page(out, settings->reading.analysis, selection, &options);
    sources_free(&search.sources);
    binary_cache_free(search.sources.cache);
    return search.found;
}

static bool settle_settings(struct flame_settings *settings, struct error *error) {
    const char *ending = settings->output ? strrchr(path_basename(settings->output), '.') : NULL;
    if (settings->format == FORMAT_BY_NAME && ending && !strcasecmp(ending, ".svg"))
        settings->format = FORMAT_SVG;
    if (settings->format == FORMAT_BY_NAME && ending &&
        (!strcasecmp(ending, ".png") || !strcasecmp(ending, ".pdf") || !strcasecmp(ending, ".jpg")))
        return error_usage(error, "flame writes .html or .svg, not %s", ending);
    if (!settings->output)
        settings->output = settings->format == FORMAT_SVG ? "flame.svg" : "flame.html";
    return true;
}

static void tell_written(const struct flame_settings *settings, uint64_t source_lines) {
    if (settings->quiet || text_equal(settings->output, "-"))
        return;
    if (source_lines)
        print_note("wrote %s, with %s line%s of source (--no-source leaves them out)",
                   settings->output, format_count((double)source_lines).text,
                   source_lines == 1 ? "" : "s");
    else
        print_note("wrote %s", settings->output);
}

static bool draw(void *context, const text_vec *operands, struct error *error) {
    struct flame_settings *settings = context;
    if (!settle_settings(settings, error) || !reading_open(&settings->reading, operands, error))
        return false;
    bool is_svg = settings->format == FORMAT_SVG;
    const struct selection *selection =
        reading_select_one(&settings->reading, is_svg ? 0 : DETAIL_THREAD, error);
    struct output *output = selection ? reading_open_output(settings->output, error) : NULL;
    if (!output)
        return false;
    uint64_t source_lines = 0;
    if (is_svg)
        write_flame_svg(output_stream(output), settings->reading.analysis, selection,
                        &settings->options);
    else
        source_lines = write_page(output_stream(output), settings, selection);
    if (!output_close(output, error))
        return false;
    tell_written(settings, source_lines);
    return true;
}

static int run_flame(const struct command *command, char **words) {
    struct flame_settings settings = {.options.width = DEFAULT_WIDTH, .format = FORMAT_BY_NAME};
    int status = reading_run(command, words, &settings, &settings.reading, draw);
    vec_free(&settings.source.source_folders);
    return status;
}

static const char *const formats[] = {[FORMAT_HTML] = "html", [FORMAT_SVG] = "svg", NULL};

static bool set_format(void *field, const char *value, struct error *error) {
    return option_choose(value, formats, field, error);
}

static bool set_width(void *field, const char *value, struct error *error) {
    uint64_t width;
    if (!text_to_u64(value, &width) || width < NARROWEST || width > WIDEST)
        return error_usage(error, "'%s' is not a number from %d to %d", value, NARROWEST, WIDEST);
    *(unsigned *)field = (unsigned)width;
    return true;
}

#define SETTING(member) offsetof(struct flame_settings, member)

static const struct option options[] = {
    {'o', "output", "FILE", option_text, SETTING(output),
     "where to write (default: flame.html); a name that ends in .svg gives a picture"},
    {0, "format", "FORMAT", set_format, SETTING(format), "html or svg, whatever the file's name",
     .choices = formats},
    {0, "title", "TEXT", option_text, SETTING(options.title),
     "the heading (default: the recorded command)"},
    {0, "inverted|reverse", NULL, option_flag, SETTING(options.inverted),
     "begin at the leaves, and show their callers"},
    {0, "width", "PIXELS", set_width, SETTING(options.width), "of a picture (default: 1200)"},
    {0, "no-source", NULL, option_flag, SETTING(source.no_source),
     "keep the text of source lines out of the page"},
    {0, "source-dir", "DIR", option_folder, SETTING(source.source_folders),
     "also look for sources here, by the ends of their paths"},
    {'q', "quiet", NULL, option_flag, SETTING(quiet), "do not say what was written"},
    {0},
};

static const struct option_group groups[] = {
    {"Options", options}, READING_OPTION_GROUPS(SETTING(reading)), {0}};

const struct command flame_command = {
    .name = "flame",
    .summary = "draw a flame graph in one file",
    .usage = "[-o FILE.html|FILE.svg] [options] [FILE...]",
    .description =
        "Writes a page with a flame graph, a timeline of the threads, a table of functions and\n"
        "their hot source lines. It needs no network and no server.\n",
    .groups = groups,
    .run = run_flame,
};
