/* Finding a program as the command prompt does. */
#include "base/text.h"
#include "os/child.h"
#include "os/path.h"
#include "os/windows/win32.h"

static char *find_with_endings(const char *path) {
    static const char *const endings[] = {"", ".com", ".exe", ".bat", ".cmd"};
    char *found = NULL;
    for (size_t i = !strchr(path_basename(path), '.'); i < COUNT_OF(endings) && !found; i++) {
        char *candidate = xasprintf("%s%s", path, endings[i]);
        if (path_exists(candidate) && !path_is_folder(candidate))
            found = candidate;
        else
            free(candidate);
    }
    return found;
}

char *child_find_program(const char *name) {
    if (strpbrk(name, ":" PATH_SEPARATORS))
        return find_with_endings(name);
    string_vec folders = {0};
    if (NeedCurrentDirectoryForExePathW(L"program"))
        vec_push(&folders, xstrdup("."));
    char *search = environment_get("PATH");
    text_split(search ? search : "", ';', &folders);
    free(search);
    char *found = NULL;
    for (size_t i = 0; i < folders.count && !found; i++) {
        const char *folder = folders.items[i] + (*folders.items[i] == '"');
        char *path = xasprintf("%.*s\\%s", (int)strcspn(folder, "\""), folder, name);
        found = find_with_endings(path);
        free(path);
    }
    string_vec_free(&folders);
    return found;
}
