#include "cli/suggest.h"
#include "base/text.h"
#include "event/catalog.h"
#include "event/cgroup.h"
#include "os/file.h"
#include "os/path.h"

void suggest_events(const char *typed) {
    for (enum event_kind kind = 0; kind < KIND_COUNT; kind++) {
        /* There are thousands of these. */
        if (!*typed && (kind == KIND_MODEL || kind == KIND_TRACEPOINT))
            continue;
        struct catalog catalog = {0};
        struct error ignored = {0};
        catalog_load(&catalog, kind, &ignored);
        vec_each (entry, &catalog.entries) {
            suggest(typed, entry->name, entry->description);
            suggest(typed, entry->alias ? entry->alias : "", entry->description);
        }
        catalog_free(&catalog);
    }
}

/* Goes only into the cgroups on the way to what was typed, and those below it. */
static void suggest_below(const char *mount, const char *parent, const char *typed) {
    string_vec names = {0};
    char *folder = xasprintf("%s/%s", mount, parent);
    file_list_folder(folder, &names);
    vec_each (name, &names) {
        char *child = xasprintf("%s%s", parent, *name), *below = xasprintf("%s/", child);
        char *path = xasprintf("%s/%s", mount, child);
        if ((text_starts_with(child, typed) || text_starts_with(typed, below)) &&
            path_is_folder(path)) {
            suggest(typed, child, "");
            suggest_below(mount, below, typed);
        }
        free(path);
        free(below);
        free(child);
    }
    free(folder);
    string_vec_free(&names);
}

void suggest_cgroups(const char *typed) {
    char *mount = cgroup_find_mount();
    if (mount)
        suggest_below(mount, *typed == '/' ? "/" : "", typed);
    free(mount);
}
