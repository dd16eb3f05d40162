#include "base/text.h"
#include "base/units.h"
#include "cli/options.h"
#include "os/path.h"

bool option_flag(void *field, const char *value, struct error *error) {
    *(bool *)field = true;
    return true;
}

bool option_clear(void *field, const char *value, struct error *error) {
    *(bool *)field = false;
    return true;
}

bool option_text(void *field, const char *value, struct error *error) {
    *(const char **)field = value ? value : "";
    return true;
}

bool option_repeat(void *field, const char *value, struct error *error) {
    vec_push((text_vec *)field, value);
    return true;
}

bool option_list(void *field, const char *value, struct error *error) {
    string_vec *parts = field;
    size_t before = parts->count;
    text_split(value, ',', parts);
    return parts->count > before || error_usage(error, "the list is empty");
}

bool option_folder(void *field, const char *value, struct error *error) {
    return path_is_folder(value) ? option_repeat(field, value, error)
                                 : error_set(error, "%s is not a folder", value);
}

bool option_whole(void *field, const char *value, struct error *error) {
    return text_to_u64(value, field) || error_usage(error, "'%s' is not a whole number", value);
}

bool option_count(void *field, const char *value, struct error *error) {
    uint64_t *count = field;
    return (text_to_u64(value, count) && *count > 0) ||
           error_usage(error, "'%s' is not a whole number above zero", value);
}

bool option_real(void *field, const char *value, struct error *error) {
    double *real = field;
    return (text_to_double(value, real) && *real >= 0) ||
           error_usage(error, "'%s' is not a number of zero or more", value);
}

bool option_seconds(void *field, const char *value, struct error *error) {
    double seconds;
    if (!text_to_double(value, &seconds) || seconds < 1e-9 || seconds > 1e9)
        return error_usage(error, "'%s' is not a number of seconds above zero", value);
    *(uint64_t *)field = (uint64_t)(seconds * SECOND + 0.5);
    return true;
}

bool option_ignored(void *field, const char *value, struct error *error) {
    return true;
}

bool option_refused(void *field, const char *value, struct error *error) {
    return error_usage(error, "not supported");
}

bool option_choose(const char *value, const char *const *choices, int *index, struct error *error) {
    for (int i = 0; choices[i]; i++) {
        if (text_equal(value, choices[i])) {
            *index = i;
            return true;
        }
    }
    struct buffer list = {0};
    for (int i = 0; choices[i]; i++)
        buffer_printf(&list, "%s%s", i ? ", " : "", choices[i]);
    error_fill(error, 0, true, "'%s' is not one of %s", value, buffer_text(&list));
    vec_free(&list);
    return false;
}

bool option_choose_second(const char *value, const char *const *choices, bool *is_second,
                          struct error *error) {
    int index = 0;
    bool chosen = option_choose(value, choices, &index, error);
    *is_second = index == 1;
    return chosen;
}

const char *const text_or_json[] = {"text", "json", NULL};

bool option_text_or_json(void *field, const char *value, struct error *error) {
    return option_choose_second(value, text_or_json, field, error);
}

const char *const att_or_intel[] = {"att", "intel", NULL};

bool option_att_or_intel(void *field, const char *value, struct error *error) {
    return option_choose_second(value, att_or_intel, field, error);
}
