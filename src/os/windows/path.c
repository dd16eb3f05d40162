#include "os/path.h"

#include "base/text.h"
#include "os/clock.h"
#include "os/windows/process.h"

#include <inttypes.h>
#include <io.h>

static DWORD attributes_of(const char *path) {
    wchar_t *wide = wide_path(path);
    DWORD attributes = GetFileAttributesW(wide);
    free(wide);
    return attributes;
}

bool path_exists(const char *path) {
    return attributes_of(path) != INVALID_FILE_ATTRIBUTES;
}

bool path_is_folder(const char *path) {
    DWORD attributes = attributes_of(path);
    return attributes != INVALID_FILE_ATTRIBUTES && attributes & FILE_ATTRIBUTE_DIRECTORY;
}

static bool make_new_folder(const char *path) {
    wchar_t *wide = wide_path(path);
    bool made = CreateDirectoryW(wide, NULL) || fail_with_errno();
    free(wide);
    return made;
}

bool path_make_folder(const char *path) {
    return path_is_folder(path) || make_new_folder(path);
}

char *path_make_temporary_folder(void) {
    wchar_t wide[MAX_PATH + 1] = L"";
    GetTempPathW(COUNT_OF(wide), wide);
    char *parent = utf8_path(wide);
    char *path = xasprintf("%sperch-%lu-%" PRIx64, parent, GetCurrentProcessId(), clock_wall());
    free(parent);
    if (make_new_folder(path))
        return path;
    free(path);
    return NULL;
}

char *path_of_this_program(void) {
    char *path = process_program(GetCurrentProcess());
    if (!path)
        fail_with_errno();
    return path;
}

void path_add_absolute_names(const char *path, string_vec *names) {
    wchar_t *wide = wide_from_utf8(path), *full = _wfullpath(NULL, wide, 0);
    if (*path == '/')
        vec_push(names, xstrdup(path)); /* as a compiler on Linux knew it */
    if (full)
        vec_push(names, utf8_path(full));
    free(full);
    free(wide);
}

FILE *path_open_input(const char *path) {
    return text_equal(path, "-") ? stream_of_handle(standard_handle_copy(0), "rb")
                                 : fopen(path, "rb");
}

bool stream_is_whole_file(FILE *stream) {
    return GetFileType((HANDLE)_get_osfhandle(fileno(stream))) == FILE_TYPE_DISK &&
           ftello64(stream) == 0;
}
