#include "analysis/source_path.h"

#include "base/text.h"

static void append_tidy(struct buffer *out, const char *path) {
    u32_vec removable = {0}; /* where each part that ".." can take back begins */
    buffer_append_text(out, *path == '/' ? "/" : "");
    while (*(path += strspn(path, "/"))) {
        size_t length = strcspn(path, "/");
        bool is_parent = length == 2 && text_starts_with(path, "..");
        if (is_parent && removable.count) {
            out->count = removable.items[--removable.count];
        } else if (length > 1 || *path != '.') {
            if (!is_parent)
                vec_push(&removable, (uint32_t)out->count);
            buffer_append_text(out, out->count && vec_last(out) != '/' ? "/" : "");
            buffer_append(out, path, length);
        }
        path += length;
    }
    vec_free(&removable);
}

const char *source_path_tidy(struct source_paths *paths, const char *path) {
    const char *tidy = map_get_pointer(&paths->by_address, (uintptr_t)path);
    if (tidy)
        return tidy;
    struct buffer text = {0};
    append_tidy(&text, path);
    tidy = intern_key(&paths->tidy, intern_text(&paths->tidy, buffer_text(&text))).bytes;
    map_put_pointer(&paths->by_address, (uintptr_t)path, tidy);
    vec_free(&text);
    return tidy;
}

void source_paths_free(struct source_paths *paths) {
    intern_table_free(&paths->tidy);
    map_free(&paths->by_address);
}

bool source_path_is_under(const char *path, const char *folder) {
    size_t length = strlen(folder);
    while (length && folder[length - 1] == '/')
        length--;
    return strncmp(path, folder, length) == 0 && path[length] == '/';
}
