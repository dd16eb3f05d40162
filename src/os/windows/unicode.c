/* UTF-8 and UTF-16. The system's converters would replace half a surrogate pair. */
#include "base/text.h"
#include "os/windows/win32.h"

#include <wchar.h>

/* Folders have less room than files, as a short name must fit into them. */
enum { LONGEST_PLAIN_PATH = MAX_PATH - 13, REPLACEMENT = 0xfffd };

static size_t decode(const char *text, uint32_t *code_point) {
    const uint8_t *bytes = (const uint8_t *)text;
    if (bytes[0] == 0xed && (bytes[1] & 0xe0) == 0xa0 && (bytes[2] & 0xc0) == 0x80) {
        *code_point = 0xd000 | (bytes[1] & 0x3fU) << 6 | (bytes[2] & 0x3fU);
        return 3;
    }
    size_t length = utf8_decode(text, code_point);
    if (!length)
        *code_point = REPLACEMENT;
    return length ? length : 1;
}

wchar_t *wide_from_utf8(const char *text) {
    wchar_t *wide = xcalloc(strlen(text) + 1, sizeof *wide), *end = wide;
    for (uint32_t code_point; *text;) {
        text += decode(text, &code_point);
        if (code_point > 0xffff) {
            *end++ = (wchar_t)(0xd800 + ((code_point - 0x10000) >> 10));
            code_point = 0xdc00 + (code_point & 0x3ff);
        }
        *end++ = (wchar_t)code_point;
    }
    return wide;
}

static char *encode(char *out, uint32_t code_point) {
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (code_point > 0x7f) + (code_point > 0x7ff) + (code_point > 0xffff);
    *out++ = (char)(leads[more] | code_point >> 6 * more);
    while (more--)
        *out++ = (char)(0x80 | (code_point >> 6 * more & 0x3f));
    return out;
}

char *utf8_from_wide(const wchar_t *text) {
    char *narrow = xcalloc(wcslen(text) + 1, 3), *end = narrow;
    for (; *text; text++) {
        uint32_t code_point = *text;
        if (IS_SURROGATE_PAIR(text[0], text[1]))
            code_point = 0x10000 + ((code_point - 0xd800) << 10) + (*++text - 0xdc00U);
        end = encode(end, code_point);
    }
    return narrow;
}

static wchar_t *full_path(const wchar_t *path) {
    DWORD size = GetFullPathNameW(path, 0, NULL, NULL);
    wchar_t *full = xcalloc(size + 1, sizeof *full);
    GetFullPathNameW(path, size, full, NULL);
    return full;
}

wchar_t *wide_path(const char *path) {
    wchar_t *wide = wide_from_utf8(path), *full = full_path(wide);
    size_t length = wcslen(full);
    if (length > LONGEST_PLAIN_PATH && wcsncmp(full, L"\\\\?\\", 4) != 0) {
        bool is_shared = full[0] == '\\';
        const wchar_t *prefix = is_shared ? L"\\\\?\\UNC" : L"\\\\?\\";
        size_t room = wcslen(prefix);
        wide = xreallocarray(wide, room + length + 1, sizeof *wide);
        wmemcpy(wide, prefix, room);
        wmemcpy(wide + room, full + is_shared, length - is_shared + 1);
    }
    free(full);
    return wide;
}

char *utf8_path(const wchar_t *path) {
    bool is_shared = wcsncmp(path, L"\\\\?\\UNC\\", 8) == 0;
    bool is_prefixed = wcsncmp(path, L"\\\\?\\", 4) == 0 || wcsncmp(path, L"\\??\\", 4) == 0;
    char *text = utf8_from_wide(path + (is_shared ? 6 : is_prefixed ? 4 : 0));
    if (is_shared)
        text[0] = '/';
    for (char *slash = text; (slash = strchr(slash, '\\'));)
        *slash = '/';
    return text;
}

char *environment_get(const char *name) {
    wchar_t *wide_name = wide_from_utf8(name);
    DWORD size = GetEnvironmentVariableW(wide_name, NULL, 0);
    wchar_t *wide = xcalloc(size + 1, sizeof *wide);
    GetEnvironmentVariableW(wide_name, wide, size);
    char *value = size ? utf8_from_wide(wide) : NULL;
    free(wide);
    free(wide_name);
    return value;
}
