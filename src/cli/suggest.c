#include "cli/suggest.h"

#include "analysis/sort_key.h"
#include "base/text.h"
#include "os/proc.h"
#include "profile/model.h"

#include <ctype.h>
#include <stdio.h>

void suggest_begin(const char *kind, const char *word, size_t length) {
    printf("%s\t%.*s\n", kind, (int)length, word);
}

void suggest(const char *typed, const char *candidate, const char *meaning) {
    if (!*candidate || !text_starts_with(candidate, typed))
        return;
    struct buffer line = {0};
    buffer_append_printable(&line, candidate);
    if (text_equal(buffer_text(&line), candidate)) {
        buffer_append_text(&line, "\t");
        buffer_append_printable(&line, meaning);
        puts(buffer_text(&line));
    }
    vec_free(&line);
}

static void suggest_id(const char *typed, int id, const char *name) {
    char number[16];
    snprintf(number, sizeof number, "%d", id);
    suggest(typed, number, name);
}

/* Their pids, or their names once a name is begun. The shells drop repeats. */
static void suggest_processes(const char *typed) {
    proc_list processes = {0};
    proc_list_all(&processes);
    vec_each (process, &processes) {
        if (process->in_kernel)
            continue;
        if (!*typed || isdigit((unsigned char)*typed))
            suggest_id(typed, process->pid, process->name);
        else
            suggest(typed, process->name, "");
    }
    vec_free(&processes);
}

static void suggest_threads(const char *typed) {
    proc_list processes = {0};
    proc_list_all(&processes);
    vec_each (process, &processes) {
        int_vec tids = {0};
        if (!process->in_kernel)
            proc_list_threads(process->pid, &tids);
        vec_each (tid, &tids)
            suggest_id(typed, *tid, process->name);
        vec_free(&tids);
    }
    vec_free(&processes);
}

static void suggest_sort_keys(const char *typed) {
    for (enum sort_key key = 0; key < SORT_KEY_COUNT; key++)
        suggest(typed, sort_key_name(key), "");
}

static void suggest_states(const char *typed) {
    for (enum thread_state state = 0; state < STATE_COUNT; state++)
        suggest(typed, thread_state_name(state), "");
}

static const struct value_kind {
    const char *name, *answer;
    void (*suggest)(const char *typed);
} value_kinds[] = {
    {"FILE", "files"},
    {"ELF_OR_MAP", "files"},
    {"COMMAND", "files"},
    {"DIR", "folders"},
    {"PID", "words", suggest_processes},
    {"TID", "words", suggest_threads},
    {"EVENT", "words", suggest_events},
    {"CGROUP", "words", suggest_cgroups},
    {"KEY", "words", suggest_sort_keys},
    {"STATE", "words", suggest_states},
};

static struct value_kind find_kind(const char *value) {
    value += *value == '[';
    size_t length = strcspn(value, "[],");
    for (size_t i = 0; i < COUNT_OF(value_kinds); i++)
        if (strlen(value_kinds[i].name) == length && text_starts_with(value, value_kinds[i].name))
            return value_kinds[i];
    return (struct value_kind){value, "words"};
}

void suggest_value(const char *value, const char *const *choices, const char *word, size_t start) {
    const char *comma = strstr(value, ",...") ? strrchr(word + start, ',') : NULL;
    const char *typed = comma ? comma + 1 : word + start;
    struct value_kind kind = find_kind(choices ? "" : value);
    suggest_begin(kind.answer, word, (size_t)(typed - word));
    if (kind.suggest)
        kind.suggest(typed);
    for (; choices && *choices; choices++)
        suggest(typed, *choices, "");
}
