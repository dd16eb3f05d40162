#ifndef PERCH_LIBPERCH_WINDOWS_WIDE_H
#define PERCH_LIBPERCH_WINDOWS_WIDE_H

#include <stdlib.h>
#include <windows.h>

/* For the caller to free; NULL if memory runs out. */
static inline wchar_t *perch_widen(const char *text) {
    int size = MultiByteToWideChar(CP_UTF8, 0, text, -1, NULL, 0);
    wchar_t *wide = calloc((size_t)size + 1, sizeof *wide);
    if (wide)
        MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, size);
    return wide;
}

#endif
