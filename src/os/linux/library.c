#include "os/library.h"

#include <dlfcn.h>
#include <string.h>

bool library_load(const char *file, const char *package, const struct library_function *functions,
                  size_t count, void *pointers, struct error *error) {
    void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return error_set(error, "%s is missing: install the package %s", file, package);
    for (size_t i = 0; i < count; i++) {
        void *function = dlsym(library, functions[i].name);
        if (!function)
            return error_set(error, "%s lacks %s: update the package %s", file, functions[i].name,
                             package);
        memcpy((char *)pointers + functions[i].offset, &function, sizeof function);
    }
    return true;
}
