#include "os/library.h"

#include "os/windows/win32.h"

#include <string.h>

void *system_function(const char *dll, const char *name) {
    HMODULE library = GetModuleHandleA(dll);
    return library ? (void *)GetProcAddress(library, name) : NULL;
}

/* Beside perch.exe or in the system's folder: never in the current one, which may be anyone's. */
bool library_load(const char *file, const char *package, const struct library_function *functions,
                  size_t count, void *pointers, struct error *error) {
    HMODULE library = LoadLibraryExA(file, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
    if (!library)
        return error_set(error, "%s is missing: install %s", file, package);
    for (size_t i = 0; i < count; i++) {
        FARPROC function = GetProcAddress(library, functions[i].name);
        if (!function)
            return error_set(error, "%s lacks %s: update %s", file, functions[i].name, package);
        memcpy((char *)pointers + functions[i].offset, &function, sizeof function);
    }
    return true;
}
