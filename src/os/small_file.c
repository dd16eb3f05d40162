#include "os/file.h"

char *file_read_line(const char *path_format, ...) {
    va_list arguments;
    va_start(arguments, path_format);
    char *path = xvasprintf(path_format, arguments);
    va_end(arguments);
    struct buffer contents = {0};
    char *line = NULL;
    if (file_read(path, 1 << 20, &contents, NULL)) {
        const char *text = buffer_text(&contents);
        line = xstrndup(text, strcspn(text, "\n"));
    }
    vec_free(&contents);
    free(path);
    return line;
}

int64_t file_read_number(const char *path, int64_t otherwise) {
    char *line = file_read_line("%s", path), *end = NULL;
    int64_t value = line ? strtoll(line, &end, 10) : 0;
    bool parsed = line && end != line;
    free(line);
    return parsed ? value : otherwise;
}
