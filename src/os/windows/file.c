#include "os/file.h"

#include "base/text.h"
#include "os/windows/win32.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <wchar.h>

HANDLE file_open_handle(const char *path, DWORD access, DWORD disposition, DWORD flags) {
    wchar_t *wide = wide_path(path);
    HANDLE file = CreateFileW(wide, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                              NULL, disposition, flags, NULL);
    if (file == INVALID_HANDLE_VALUE) {
        file = NULL;
        fail_with_errno();
        DWORD attributes = GetFileAttributesW(wide);
        if (attributes != INVALID_FILE_ATTRIBUTES && attributes & FILE_ATTRIBUTE_DIRECTORY)
            errno = EISDIR;
    }
    free(wide);
    return file;
}

/* Opening a named pipe would use up a connection to it. */
static bool is_pipe_name(const char *path) {
    wchar_t *wide = wide_from_utf8(path);
    char *plain = utf8_path(wide);
    bool is_pipe = _strnicmp(plain, "//./pipe/", 9) == 0 || _strnicmp(plain, "pipe/", 5) == 0;
    is_pipe &= strspn(path, "/\\") == 2;
    free(plain);
    free(wide);
    return is_pipe;
}

int file_open_regular(const char *path) {
    errno = EINVAL;
    HANDLE file =
        is_pipe_name(path) ? NULL : file_open_handle(path, GENERIC_READ, OPEN_EXISTING, 0);
    if (!file)
        return -1;
    if (GetFileType(file) == FILE_TYPE_DISK)
        return _open_osfhandle((intptr_t)file, _O_RDONLY | _O_BINARY | _O_NOINHERIT);
    CloseHandle(file);
    errno = EINVAL;
    return -1;
}

int file_open_foreign(const char *path) {
    return file_open_regular(path);
}

bool file_read(const char *path, size_t limit, struct buffer *contents, struct error *error) {
    int fd = file_open_regular(path);
    if (fd < 0)
        return error_system(error, errno, "cannot read %s", path);
    int64_t size = _filelengthi64(fd);
    int errnum = size < 0 ? errno : (uint64_t)size > limit ? EFBIG : 0;
    if (!errnum) {
        vec_reserve(contents, contents->count + (size_t)size);
        size_t done = file_read_at(fd, 0, contents->items + contents->count, (size_t)size);
        contents->count += done;
        errnum = done < (size_t)size ? EIO : 0;
    }
    close(fd);
    return !errnum || error_system(error, errnum, "cannot read %s", path);
}

size_t file_read_at(int fd, uint64_t offset, void *bytes, size_t size) {
    HANDLE file = (HANDLE)_get_osfhandle(fd);
    size_t done = 0;
    for (DWORD part = 1; done < size && part; done += part) {
        OVERLAPPED place = {.Offset = (DWORD)(offset + done),
                            .OffsetHigh = (DWORD)((offset + done) >> 32)};
        if (!ReadFile(file, (char *)bytes + done, (DWORD)MIN_OF(size - done, 1U << 30), &part,
                      &place))
            break;
    }
    return done;
}

bool file_list_folder(const char *path, string_vec *names) {
    char *pattern = xasprintf("%s/*", path);
    wchar_t *wide = wide_path(pattern);
    WIN32_FIND_DATAW entry;
    HANDLE search = FindFirstFileW(wide, &entry);
    bool opened = search != INVALID_HANDLE_VALUE || fail_with_errno();
    for (bool more = opened; more; more = FindNextFileW(search, &entry))
        if (wcscmp(entry.cFileName, L".") != 0 && wcscmp(entry.cFileName, L"..") != 0)
            vec_push(names, utf8_from_wide(entry.cFileName));
    if (opened)
        FindClose(search);
    free(wide);
    free(pattern);
    return opened;
}

FILE *file_open_scratch(struct error *error) {
    wchar_t folder[MAX_PATH + 1] = L"", path[MAX_PATH];
    GetTempPathW(COUNT_OF(folder), folder);
    HANDLE file = GetTempFileNameW(folder, L"prc", 0, path)
                      ? CreateFileW(path, GENERIC_READ | GENERIC_WRITE, 0, NULL, CREATE_ALWAYS,
                                    FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE, NULL)
                      : INVALID_HANDLE_VALUE;
    if (file != INVALID_HANDLE_VALUE)
        return stream_of_handle(file, "w+b");
    error_fill_windows(error, GetLastError(), "cannot make a temporary file");
    return NULL;
}

void file_raise_open_limit(void) {
    _setmaxstdio(2048); /* the most that every C runtime allows */
}

/* MinGW's seek leaves the mark of the file's end set. */
bool file_seek(FILE *file, uint64_t offset) {
    if (!ferror(file))
        clearerr(file);
    return fseeko64(file, (off64_t)offset, SEEK_SET) == 0;
}
