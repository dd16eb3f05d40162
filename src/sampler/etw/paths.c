#include "sampler/etw/paths.h"

#include "sampler/etw/events.h"

#include <strings.h>

/* From the slash after `folder` on, or NULL if the path is not in it. */
static const char *within(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return strncasecmp(path, folder, length) == 0 && path[length] == '/' ? path + length : NULL;
}

static char *translate(const etw_alias_vec *aliases, const char *path) {
    const char *rest;
    vec_each (alias, aliases)
        if ((rest = within(path, alias->inner)))
            return xasprintf("%s%s", alias->outer, rest);
    if ((rest = within(path, "/Device/Mup")) || (rest = within(path, "/?\?/UNC")))
        return xasprintf("/%s", rest);
    if ((rest = within(path, "/?\?")))
        return xstrdup(rest + 1);
    return xasprintf("%s%s", within(path, "/Device") ? "//?/GLOBALROOT" : "", path);
}

char *etw_path(const etw_alias_vec *aliases, struct cursor wide) {
    struct buffer text = {0};
    etw_append_wide(&text, wide);
    vec_each (byte, &text)
        if (*byte == '\\')
            *byte = '/';
    char *path = translate(aliases, buffer_text(&text));
    vec_free(&text);
    return path;
}

void etw_aliases_free(etw_alias_vec *aliases) {
    vec_each (alias, aliases) {
        free(alias->inner);
        free(alias->outer);
    }
    vec_free(aliases);
}
