/* The agent's own, hidden string functions: a sanitizer's would check, lock and report. */
#include "sampler/signal/agent/agent.h"
#include "sampler/signal/agent/context.h"

__asm__(".hidden memcpy, memset, memcmp, strlen");

void *memcpy(void *restrict to, const void *restrict from, size_t size) {
    copy_bytes(to, from, size);
    return to;
}

void *memset(void *bytes, int value, size_t size) {
    for (size_t i = 0; i < size; i++)
        ((char *)bytes)[i] = (char)value;
    return bytes;
}

int memcmp(const void *a, const void *b, size_t size) {
    for (const unsigned char *x = a, *y = b; size; size--, x++, y++)
        if (*x != *y)
            return *x - *y;
    return 0;
}

size_t strlen(const char *text) {
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

char *append_text(char *end, const char *text) {
    while ((*end = *text++))
        end++;
    return end;
}

char *append_number(char *end, unsigned number) {
    if (number >= 10)
        end = append_number(end, number / 10);
    return append_text(end, (char[]){(char)('0' + number % 10), '\0'});
}
