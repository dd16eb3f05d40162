#include "annotate/source.h"

#include "base/text.h"
#include "os/file.h"
#include "os/file_facts.h"

enum { TAB_WIDTH = 8 };

static const char *without_first_folder(const char *path) {
    const char *slash = strchr(path + (*path == '/'), '/');
    return slash ? slash + 1 : NULL;
}

/* In order of preference. A folder is tried with ever shorter ends of the path. */
static void add_places(const struct annotation_settings *settings, const char *file,
                       string_vec *paths) {
    if (settings->prefix) {
        const char *rest = file;
        for (uint64_t i = 0; i < settings->prefix_strip && without_first_folder(rest); i++)
            rest = without_first_folder(rest);
        vec_push(paths, xasprintf("%s/%s", settings->prefix, rest + (*rest == '/')));
    }
    vec_push(paths, xstrdup(file));
    for (const char *rest = file + (*file == '/'); rest; rest = without_first_folder(rest))
        vec_each (folder, &settings->source_folders)
            vec_push(paths, xasprintf("%s/%s", *folder, rest));
}

static bool is_in_folder(const char *path, const char *folder) {
    return text_starts_with(path, folder) && path[strlen(folder)] == '/' &&
           !strstr(path + strlen(folder), "/../");
}

static bool is_in_chosen_folder(const struct annotation_settings *settings, const char *path) {
    vec_each (folder, &settings->source_folders)
        if (is_in_folder(path, *folder))
            return true;
    return settings->prefix && is_in_folder(path, settings->prefix);
}

/* The path is the profiled program's word, and the text may go into a page for others to see. */
static enum source_state judge(struct sources *sources, const struct source_request *request,
                               const char *path, struct buffer *contents) {
    struct file_facts facts = file_facts_at(path);
    if (!facts.size || !file_read(path, SOURCE_SIZE_LIMIT, contents, NULL))
        return SOURCE_MISSING;
    enum source_match match =
        binary_cache_match_source(sources->cache, request->build_id, request->file, contents);
    if (match != SOURCE_UNKNOWN)
        return match == SOURCE_SAME ? SOURCE_VERIFIED : SOURCE_EDITED;
    if (facts.is_private && !is_in_chosen_folder(sources->settings, path))
        return SOURCE_PRIVATE;
    return request->built && facts.written > request->built ? SOURCE_NEWER : SOURCE_PLAUSIBLE;
}

/* Lines end as compilers have it: in LF, CR LF or CR. */
static void split_lines(struct source *source, const struct buffer *contents) {
    const uint8_t *bytes = contents->items;
    vec_push(&source->line_starts, 0);
    for (size_t i = utf8_mark_length(bytes, contents->count); i < contents->count; i++) {
        size_t column = source->text.count - vec_last(&source->line_starts);
        if (bytes[i] == '\n' || bytes[i] == '\r') {
            i += bytes[i] == '\r' && i + 1 < contents->count && bytes[i + 1] == '\n';
            vec_push(&source->text, '\0');
            vec_push(&source->line_starts, (uint32_t)source->text.count);
        } else if (bytes[i] == '\t') {
            buffer_printf(&source->text, "%*s", (int)(TAB_WIDTH - column % TAB_WIDTH), "");
        } else {
            vec_push(&source->text, bytes[i] ? bytes[i] : ' ');
        }
    }
    vec_push(&source->text, '\0');
}

static struct source *load(struct sources *sources, const struct source_request *request) {
    struct source *source = xcalloc(1, sizeof *source);
    struct buffer best = {0};
    string_vec paths = {0};
    add_places(sources->settings, request->file, &paths);
    for (size_t i = 0; i < paths.count && source->state != SOURCE_VERIFIED; i++) {
        struct buffer contents = {0};
        enum source_state state = judge(sources, request, paths.items[i], &contents);
        if (state <= source->state) {
            vec_free(&contents);
            continue;
        }
        vec_free(&best);
        free(source->path);
        *source = (struct source){state, xstrdup(paths.items[i])};
        best = contents;
    }
    if (source->state >= SOURCE_NEWER)
        split_lines(source, &best);
    vec_free(&best);
    string_vec_free(&paths);
    return source;
}

const struct source *sources_get(struct sources *sources, const struct source_request *request) {
    char *key = xasprintf("%s:%s", request->build_id, request->file);
    uint32_t index = intern_text(&sources->keys, key) - 1;
    free(key);
    if (index == sources->files.count)
        vec_push(&sources->files, load(sources, request));
    return sources->files.items[index];
}

void sources_free(struct sources *sources) {
    vec_each (source, &sources->files) {
        free((*source)->path);
        vec_free(&(*source)->text);
        vec_free(&(*source)->line_starts);
        free(*source);
    }
    vec_free(&sources->files);
    intern_table_free(&sources->keys);
}

const char *source_line(const struct source *source, uint32_t line) {
    return line && line <= source->line_starts.count
               ? (const char *)source->text.items + source->line_starts.items[line - 1]
               : "";
}
