/* These take the place of the C library's, which reads names in the local code page, turns line
 * ends, locks what it opens and will not rename over a file. */
#include "os/windows/win32.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <string.h>

FILE *stream_of_handle(HANDLE file, const char *mode) {
    int flags = _O_BINARY | _O_NOINHERIT | (*mode == 'a' ? _O_APPEND : 0);
    return file ? _fdopen(_open_osfhandle((intptr_t)file, flags), mode) : NULL;
}

HANDLE standard_handle_copy(int fd) {
    HANDLE self = GetCurrentProcess(), copy = NULL;
    if (!DuplicateHandle(self, (HANDLE)_get_osfhandle(fd), self, &copy, 0, false,
                         DUPLICATE_SAME_ACCESS))
        errno = EBADF;
    return copy;
}

FILE *fopen(const char *path, const char *mode) {
    bool reads = *mode == 'r', both = strchr(mode, '+');
    DWORD access = (reads || both ? GENERIC_READ : 0) | (!reads || both ? GENERIC_WRITE : 0);
    DWORD disposition = reads               ? OPEN_EXISTING
                        : *mode == 'a'      ? OPEN_ALWAYS
                        : strchr(mode, 'x') ? CREATE_NEW
                                            : CREATE_ALWAYS;
    return stream_of_handle(file_open_handle(path, access, disposition, 0),
                            (const char[]){*mode, 'b', both ? '+' : '\0', '\0'});
}

int remove(const char *path) {
    wchar_t *wide = wide_path(path);
    DWORD attributes = GetFileAttributesW(wide);
    bool is_folder = attributes != INVALID_FILE_ATTRIBUTES && attributes & FILE_ATTRIBUTE_DIRECTORY;
    bool removed = (is_folder ? RemoveDirectoryW(wide) : DeleteFileW(wide)) || fail_with_errno();
    free(wide);
    return removed ? 0 : -1;
}

int rename(const char *from, const char *to) {
    wchar_t *wide_from = wide_path(from), *wide_to = wide_path(to);
    bool renamed = MoveFileExW(wide_from, wide_to, MOVEFILE_REPLACE_EXISTING) || fail_with_errno();
    free(wide_from);
    free(wide_to);
    return renamed ? 0 : -1;
}
