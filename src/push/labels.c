#include "push/labels.h"

#include "base/text.h"

#include <ctype.h>
#include <stdio.h>

/* Pyroscope's defaults. Of its 30 labels, perch needs five and the server adds some of its own. */
enum { NAME_LIMIT = 1024, VALUE_LIMIT = 2048, USER_LABEL_LIMIT = 20 };
enum { CONTAINER_ID_LENGTH = 64, SHORT_ID_LENGTH = 12 };

const char *label_set_find(const struct label_set *labels, const char *name) {
    vec_each (label, &labels->list)
        if (text_equal(label->name, name))
            return label->value;
    return NULL;
}

/* The length of the valid UTF-8 at the start of `text`, up to `limit` bytes. */
static size_t valid_length(const char *text, size_t limit) {
    size_t length = 0;
    uint32_t code_point;
    for (size_t step; text[length] && (step = utf8_decode(text + length, &code_point)) &&
                      length + step <= limit;)
        length += step;
    return length;
}

void label_set_offer(struct label_set *labels, const char *name, const char *value) {
    if (!*value || label_set_find(labels, name))
        return;
    struct buffer printable = {0};
    buffer_append_printable(&printable, value);
    const char *text = buffer_text(&printable);
    vec_push(&labels->list, (struct series_label){
                                arena_strdup(&labels->texts, name),
                                arena_copy(&labels->texts, text, valid_length(text, VALUE_LIMIT))});
    vec_free(&printable);
}

/* Servers differ over other characters, dots included. */
static bool is_plain_name(const char *name) {
    for (const char *next = name; *next; next++)
        if (!isalnum((unsigned char)*next) && *next != '_')
            return false;
    return *name && !isdigit((unsigned char)*name) && strlen(name) <= NAME_LIMIT;
}

static bool check_label(const struct label_set *labels, const char *name, const char *value,
                        struct error *error) {
    if (!is_plain_name(name))
        return error_usage(error, "'%.99s' is not a label's name: use letters, digits and _", name);
    if (text_starts_with(name, "__") || text_equal(name, "state"))
        return error_usage(error, "the label %s is reserved", name);
    if (label_set_find(labels, name))
        return error_usage(error, "the label %s is given twice", name);
    return (*value && !value[valid_length(value, VALUE_LIMIT)]) ||
           error_usage(error, "the label %s needs a value of 1 to %d bytes of UTF-8", name,
                       VALUE_LIMIT);
}

bool label_set_parse(struct label_set *labels, const text_vec *words, struct error *error) {
    if (words->count > USER_LABEL_LIMIT)
        return error_usage(error, "there may be %d labels at most", USER_LABEL_LIMIT);
    vec_each (word, words) {
        const char *equals = strchr(*word, '=');
        if (!equals)
            return error_usage(error, "the label '%s' is not KEY=VALUE", *word);
        const char *name = arena_copy(&labels->texts, *word, (size_t)(equals - *word));
        if (!check_label(labels, name, equals + 1, error))
            return false;
        label_set_offer(labels, name, equals + 1);
    }
    return true;
}

void label_set_free(struct label_set *labels) {
    vec_free(&labels->list);
    arena_free(&labels->texts);
}

static bool take_between(char name[256], const char *part, const char *prefix, const char *suffix) {
    size_t length = strlen(part), around = strlen(prefix) + strlen(suffix);
    if (length <= around || !text_starts_with(part, prefix) || !text_ends_with(part, suffix))
        return false;
    snprintf(name, 256, "%.*s", (int)(length - around), part + strlen(prefix));
    return true;
}

/* Docker, containerd, CRI-O and Podman use ID or RUNTIME-ID.scope; conmon only watches one. */
static bool take_container(struct cgroup_names *names, const char *part) {
    const char *dash = strrchr(part, '-'), *id = dash ? dash + 1 : part;
    size_t length = strspn(id, "0123456789abcdef");
    if (length != CONTAINER_ID_LENGTH || (id[length] && !text_equal(id + length, ".scope")))
        return take_between(names->container, part, "lxc.payload.", "") ||
               take_between(names->container, part, "systemd-nspawn@", ".service");
    if (strstr(part, "conmon-"))
        return false;
    snprintf(names->container, sizeof names->container, "%.*s", SHORT_ID_LENGTH, id);
    return true;
}

/* Instances of a template are one service, and the unit that runs a user's units is none. */
static void take_unit(struct cgroup_names *names, const char *part) {
    if (text_starts_with(part, "user@") || !take_between(names->service, part, "", ".service"))
        return;
    names->service[strcspn(names->service, "@")] = '\0';
}

struct cgroup_names cgroup_names(const char *path) {
    struct cgroup_names names = {0};
    string_vec parts = {0};
    text_split(path, '/', &parts);
    vec_each (part, &parts) {
        if (take_container(&names, *part))
            *names.service = '\0'; /* that was the unit of what runs containers */
        else
            take_unit(&names, *part);
    }
    string_vec_free(&parts);
    return names;
}
