/* The Windows API, and what every use of it needs. All of perch's strings are UTF-8. */
#ifndef PERCH_OS_WINDOWS_WIN32_H
#define PERCH_OS_WINDOWS_WIN32_H

#include "base/error.h"

#include <stdint.h>
#include <stdio.h>
#include <windows.h>

/* These give strings for the caller to free. Half a surrogate pair, which a file's name may hold,
 * survives the way there and back. */
ALLOCATES wchar_t *wide_from_utf8(const char *text);
ALLOCATES char *utf8_from_wide(const wchar_t *text);
/* Likewise for paths: one too long for MAX_PATH gets the prefix that lifts the limit. The way back
 * takes it off, and gives forward slashes. */
ALLOCATES wchar_t *wide_path(const char *path);
ALLOCATES char *utf8_path(const wchar_t *path);
/* NULL if it is not set. */
char *environment_get(const char *name);

/* Like error_system, for a code of GetLastError. */
PRINTF_LIKE(3, 4)
void error_fill_windows(struct error *error, DWORD code, const char *format, ...);
#define error_windows(error, code, ...) \
    (error_fill_windows(error, code, __VA_ARGS__), error_failed())
/* Sets errno from GetLastError, and is false. */
bool fail_with_errno(void);

/* Opens a file so that others may still read, write, rename and delete it. NULL on failure, with
 * errno set. */
HANDLE file_open_handle(const char *path, DWORD access, DWORD disposition, DWORD flags);
/* Takes over the handle. NULL for NULL, and then errno stays. */
FILE *stream_of_handle(HANDLE file, const char *mode);
/* A handle of its own to a standard stream; NULL on failure, with errno set. */
HANDLE standard_handle_copy(int fd);
/* Access for this user alone; LocalFree takes the descriptor back. */
SECURITY_ATTRIBUTES security_for_user(void);

/* For a function that not every Windows has; NULL if this one does not. The DLL must be loaded. */
void *system_function(const char *dll, const char *name);

/* The monotonic time of a reading of QueryPerformanceCounter. */
uint64_t clock_from_counter(uint64_t ticks);

/* In nanoseconds, for a length of time. */
static inline uint64_t filetime_span(FILETIME time) {
    return ((uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime) * 100;
}

/* As clock_wall gives it, for a time in units of 100 ns since 1601. */
static inline uint64_t wall_from_file_time(int64_t time) {
    const int64_t year_1970 = INT64_C(116444736000000000);
    return time > year_1970 ? (uint64_t)(time - year_1970) * 100 : 0;
}

/* Between a handle to wait for, and the descriptor of os/wakeup.h. */
static inline int fd_of_handle(HANDLE handle) {
    return handle ? (int)(intptr_t)handle : -1;
}

static inline HANDLE handle_of_fd(int fd) {
    return (HANDLE)(intptr_t)fd;
}

/* Accepts NULL. */
static inline void handle_close(HANDLE handle) {
    if (handle && handle != INVALID_HANDLE_VALUE)
        CloseHandle(handle);
}

#endif
