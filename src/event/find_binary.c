#include "event/find_binary.h"
#include "base/arch.h"
#include "base/text.h"
#include "os/child.h"
#include "os/file.h"

#include <errno.h>
#include <unistd.h>

static void list_library_folders(string_vec *folders) {
    static const char *const roots[] = {"/usr/local/lib", "/usr/lib", "/lib"};
    const char *chosen = getenv("LD_LIBRARY_PATH");
    const char *triplet = ARCH_HOST == ARCH_ARM64 ? "aarch64-linux-gnu" : "x86_64-linux-gnu";
    text_split(chosen ? chosen : "", ':', folders);
    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        vec_push(folders, xasprintf("%s/%s", roots[i], triplet));
        vec_push(folders, xasprintf("%s64", roots[i]));
        vec_push(folders, xstrdup(roots[i]));
    }
}

/* The highest version of the library. NAME.so alone is often a linker script, so it comes last. */
static char *find_library_in(const char *folder, const char *name) {
    char *stem = xasprintf("%s%s", name, strstr(name, ".so") ? "" : ".so");
    string_vec files = {0};
    file_list_folder(folder, &files);
    const char *best = NULL;
    vec_each (file, &files) {
        bool matches = text_starts_with(*file, stem) &&
                       !(*file)[strlen(stem) + strspn(*file + strlen(stem), ".0123456789")];
        if (matches && (!best || strverscmp(*file, best) > 0))
            best = *file;
    }
    char *path = best ? xasprintf("%s/%s", folder, best) : NULL;
    string_vec_free(&files);
    free(stem);
    return path;
}

static char *find_path(const char *name) {
    if (strchr(name, '/') || access(name, F_OK) == 0)
        return xstrdup(name);
    char *path = child_find_program(name);
    string_vec folders = {0};
    list_library_folders(&folders);
    for (size_t i = 0; i < folders.count && !path; i++)
        path = find_library_in(folders.items[i], name);
    string_vec_free(&folders);
    return path;
}

struct binary *find_binary(const char *name, struct error *error) {
    char *path = find_path(name);
    int fd = path ? file_open_regular(path) : -1;
    if (!path)
        error_fill(error, 0, false, "there is no file, program or library '%s'", name);
    else if (fd < 0)
        error_fill(error, errno, false, "cannot read %s", path);
    struct binary *binary = fd >= 0 ? binary_open(fd, path, -1, error) : NULL;
    free(path);
    return binary;
}
