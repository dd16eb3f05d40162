#include "libperch/internal.h"
#include "libperch/windows/wide.h"

#include <string.h>
#include <wchar.h>

enum { LONGEST_PATH = 32768 };

int perch_thread_id(void) {
    return (int)GetCurrentThreadId();
}

bool perch_has_thread(int tid) {
    HANDLE thread = OpenThread(THREAD_QUERY_LIMITED_INFORMATION, false, (DWORD)tid);
    if (!thread)
        return false;
    bool is_own = GetProcessIdOfThread(thread) == GetCurrentProcessId();
    CloseHandle(thread);
    return is_own;
}

int perch_thread_enter(void) {
    return (int)GetLastError();
}

void perch_thread_leave(int state) {
    SetLastError((DWORD)state);
}

const char *perch_variable(const char *name) {
    return getenv(name);
}

static bool is_file(const char *path) {
    wchar_t *wide = perch_widen(path);
    DWORD attributes = wide ? GetFileAttributesW(wide) : INVALID_FILE_ATTRIBUTES;
    free(wide);
    return attributes != INVALID_FILE_ATTRIBUTES && !(attributes & FILE_ATTRIBUTE_DIRECTORY);
}

/* The folder of the DLL or the program that this code is in, then PATH. */
static void list_folders(wchar_t list[2 * LONGEST_PATH]) {
    static const wchar_t anchor = 0;
    HMODULE module = NULL;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS |
                           GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                       &anchor, &module);
    GetModuleFileNameW(module, list, LONGEST_PATH);
    wchar_t *end = wcsrchr(list, '\\');
    if (end)
        wcscpy(end++, L";");
    GetEnvironmentVariableW(L"PATH", end ? end : list, LONGEST_PATH);
}

static char *search(void) {
    wchar_t *folders = calloc(3 * LONGEST_PATH, sizeof *folders);
    if (!folders)
        return NULL;
    wchar_t *found = folders + 2 * LONGEST_PATH;
    list_folders(folders);
    DWORD length = SearchPathW(folders, L"perch.exe", NULL, LONGEST_PATH, found, NULL);
    char *path = length && length < LONGEST_PATH ? calloc(length + 1, 3) : NULL;
    if (path)
        WideCharToMultiByte(CP_UTF8, 0, found, -1, path, (int)length * 3 + 1, NULL, NULL);
    free(folders);
    return path;
}

char *perch_find_program(const char *given) {
    return !given ? search() : is_file(given) ? _strdup(given) : NULL;
}
