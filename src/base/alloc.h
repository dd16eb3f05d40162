/* Allocation that cannot fail: when memory runs out, perch says so and exits with status 1. */
#ifndef PERCH_BASE_ALLOC_H
#define PERCH_BASE_ALLOC_H

#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

/* To GCC for Windows, "printf" is Microsoft's, and perch uses MinGW's own. */
#if defined(_WIN32) && !defined(__clang__)
#define PRINTF_LIKE(text, first) __attribute__((format(gnu_printf, text, first)))
#else
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#endif
#define ALLOCATES __attribute__((returns_nonnull, warn_unused_result))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))
#define MAX_OF(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for qsort. */
#define ORDER_OF(a, b) (((a) > (b)) - ((a) < (b)))
/* The struct of TYPE whose MEMBER is at POINTER. */
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

ALLOCATES void *xmalloc(size_t size);
ALLOCATES void *xcalloc(size_t count, size_t size);
ALLOCATES void *xreallocarray(void *memory, size_t count, size_t size);
ALLOCATES void *xmemdup(const void *bytes, size_t size);
ALLOCATES char *xstrdup(const char *text);
/* Copies at most `limit` bytes, and ends them with a NUL. */
ALLOCATES char *xstrndup(const char *text, size_t limit);
ALLOCATES PRINTF_LIKE(1, 2) char *xasprintf(const char *format, ...);
ALLOCATES PRINTF_LIKE(1, 0) char *xvasprintf(const char *format, va_list arguments);

#endif
