/* SUBSYSTEM:NAME, where both may have wildcards. */
#include "base/text.h"
#include "event/catalog.h"
#include "event/generic.h"
#include "event/spelling.h"
#include "event/tracefs.h"
#include "os/file.h"

#include <fnmatch.h>

static int compare_names(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void list_matching(const char *folder, const char *pattern, string_vec *names) {
    string_vec all = {0};
    file_list_folder(folder, &all);
    vec_each (name, &all)
        if (fnmatch(pattern, *name, 0) == 0)
            vec_push(names, xstrdup(*name));
    string_vec_free(&all);
    vec_sort(names, compare_names);
}

/* Adds SUBSYSTEM:NAME for each match. ftrace's own records are no tracepoints. */
static void find_tracepoints(const struct tracefs *tracefs, const char *subsystem_pattern,
                             const char *name_pattern, string_vec *found) {
    string_vec subsystems = {0};
    list_matching(tracefs->events, subsystem_pattern, &subsystems);
    vec_each (subsystem, &subsystems) {
        char *folder = xasprintf("%s/%s", tracefs->events, *subsystem);
        string_vec names = {0};
        if (!text_equal(*subsystem, "ftrace") || text_equal(subsystem_pattern, "ftrace"))
            list_matching(folder, name_pattern, &names);
        vec_each (name, &names)
            if (!text_equal(*name, "enable") && !text_equal(*name, "filter"))
                vec_push(found, xasprintf("%s:%s", *subsystem, *name));
        string_vec_free(&names);
        free(folder);
    }
    string_vec_free(&subsystems);
}

static char *read_format(const struct tracefs *tracefs, const char *name, struct error *error) {
    size_t colon = strcspn(name, ":");
    char *path =
        xasprintf("%s/%.*s/%s/format", tracefs->events, (int)colon, name, name + colon + 1);
    struct buffer contents = {0};
    struct error cause = {0};
    bool found = file_read(path, 1 << 20, &contents, &cause);
    free(path);
    if (found)
        return buffer_text(&contents);
    error_fill(error, cause.errnum, false, "cannot read the layout of %s in tracefs", name);
    vec_free(&contents);
    return NULL;
}

static bool add_tracepoint(const struct tracefs *tracefs, const char *name, event_list *events,
                           struct error *error) {
    char *format = read_format(tracefs, name, error);
    if (!format)
        return false;
    const char *id = strstr(format, "\nID: ");
    struct event *event = event_list_add(events, xstrdup(name), PERF_TYPE_TRACEPOINT,
                                         id ? strtoull(id + strlen("\nID: "), NULL, 10) : 0);
    event->format = format;
    event->fires_in_user_mode = strstr(format, " __syscall_nr;") != NULL;
    return id || error_set(error, "tracefs gives no id for %s", name);
}

static enum lookup add_matching(const char *subsystem, const char *name, event_list *events,
                                struct error *error) {
    struct tracefs tracefs;
    if (!tracefs_open(&tracefs, error))
        return LOOKUP_FAILED;
    string_vec found = {0};
    find_tracepoints(&tracefs, subsystem, name, &found);
    enum lookup outcome = LOOKUP_ABSENT;
    for (size_t i = 0; i < found.count && outcome != LOOKUP_FAILED; i++)
        outcome = lookup_outcome(add_tracepoint(&tracefs, found.items[i], events, error));
    string_vec_free(&found);
    tracefs_close(&tracefs);
    return outcome;
}

enum lookup lookup_tracepoint(const struct spelling *spelling, event_list *events,
                              struct error *error) {
    const char *colon = strchr(spelling->base, ':');
    if (!colon)
        return LOOKUP_ABSENT;
    char *subsystem = xstrndup(spelling->base, (size_t)(colon - spelling->base));
    enum lookup outcome = generic_find(subsystem, &(struct perf_event_attr){0})
                              ? lookup_outcome(modifiers_fail_invalid(colon + 1, error))
                              : add_matching(subsystem, colon + 1, events, error);
    free(subsystem);
    return outcome;
}

bool catalog_load_tracepoints(struct catalog *catalog, struct error *error) {
    struct tracefs tracefs;
    if (!tracefs_open(&tracefs, error))
        return false;
    string_vec found = {0};
    find_tracepoints(&tracefs, "*", "*", &found);
    vec_each (name, &found) {
        char *format = read_format(&tracefs, *name, NULL);
        char *fields = tracepoint_field_names(format ? format : "");
        catalog_add(catalog, *name, NULL, fields);
        free(fields);
        free(format);
    }
    string_vec_free(&found);
    tracefs_close(&tracefs);
    return true;
}
