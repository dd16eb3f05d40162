#include "os/windows/win32.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static int errno_of(DWORD code) {
    switch (code) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME:
    case ERROR_INVALID_NAME:
        return ENOENT;
    case ERROR_ACCESS_DENIED:
    case ERROR_PRIVILEGE_NOT_HELD:
        return EACCES;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
        return EBUSY;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        return EEXIST;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return ENOSPC;
    case ERROR_WRITE_PROTECT:
        return EROFS;
    case ERROR_DIRECTORY:
        return ENOTDIR;
    case ERROR_DIR_NOT_EMPTY:
        return ENOTEMPTY;
    case ERROR_FILENAME_EXCED_RANGE:
        return ENAMETOOLONG;
    case ERROR_BROKEN_PIPE:
    case ERROR_NO_DATA:
        return EPIPE;
    default:
        return EIO;
    }
}

bool fail_with_errno(void) {
    errno = errno_of(GetLastError());
    return false;
}

/* Without the full stop and the line break that the system ends it with. */
static char *describe(DWORD code) {
    wchar_t wide[512] = L"";
    FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
                       FORMAT_MESSAGE_MAX_WIDTH_MASK,
                   NULL, code, 0, wide, COUNT_OF(wide), NULL);
    if (!*wide)
        return xasprintf("error %lu", code);
    char *text = utf8_from_wide(wide);
    for (size_t end = strlen(text); end && strchr(". \r\n", text[end - 1]);)
        text[--end] = '\0';
    return text;
}

void error_fill_windows(struct error *error, DWORD code, const char *format, ...) {
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    char *context = xvasprintf(format, arguments), *reason = describe(code);
    va_end(arguments);
    error_fill(error, 0, false, "%s: %s", context, reason);
    error->errnum = errno_of(code);
    free(reason);
    free(context);
}
