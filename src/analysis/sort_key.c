#include "analysis/sort_key.h"

#include "analysis/selection.h"
#include "base/text.h"

static const struct {
    const char *name, *alias;
    unsigned details;
} known[SORT_KEY_COUNT] = {
    [SORT_COMM] = {"comm", "command", DETAIL_THREAD},
    [SORT_PID] = {"pid", "process", DETAIL_THREAD},
    [SORT_TID] = {"tid", "thread", DETAIL_THREAD},
    [SORT_CPU] = {"cpu", "cpu", DETAIL_CPU},
    [SORT_STATE] = {"state", "state"},
    [SORT_HOST] = {"host", "host", DETAIL_THREAD},
    [SORT_DSO] = {"dso", "module"},
    [SORT_SYMBOL] = {"symbol", "sym"},
    [SORT_SRCFILE] = {"srcfile", "file"},
    [SORT_SRCLINE] = {"srcline", "line"},
    [SORT_ADDRESS] = {"address", "addr"},
};

const char *sort_key_name(enum sort_key key) {
    return known[key].name;
}

bool sort_keys_have(const struct sort_keys *keys, enum sort_key key) {
    for (size_t i = 0; i < keys->count; i++)
        if (keys->items[i] == key)
            return true;
    return false;
}

static bool add_key(struct sort_keys *keys, const char *name, struct error *error) {
    for (int key = 0; key < SORT_KEY_COUNT; key++) {
        if (text_equal(name, known[key].name) || text_equal(name, known[key].alias)) {
            if (!sort_keys_have(keys, key))
                keys->items[keys->count++] = key;
            return true;
        }
    }
    /* perf's name for the order that rows always have. */
    return text_equal(name, "overhead") ||
           error_usage(error,
                       "unknown key '%s'; the keys are comm, pid, tid, cpu, state, host, dso, "
                       "symbol, srcfile, srcline and address",
                       name);
}

bool sort_keys_parse(const char *list, struct sort_keys *keys, struct error *error) {
    string_vec names = {0};
    text_split(list, ',', &names);
    keys->count = 0;
    bool parsed = true;
    vec_each (name, &names)
        parsed = parsed && add_key(keys, *name, error);
    string_vec_free(&names);
    return parsed && (keys->count || error_usage(error, "no key is given"));
}

unsigned sort_keys_details(const struct sort_keys *keys) {
    unsigned details = 0;
    for (size_t i = 0; i < keys->count; i++)
        details |= known[keys->items[i]].details;
    return details;
}

bool sort_keys_have_frame(const struct sort_keys *keys) {
    for (size_t i = 0; i < keys->count; i++)
        if (keys->items[i] >= SORT_DSO)
            return true;
    return false;
}
