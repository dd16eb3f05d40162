#include "runtime/hints.h"

#include "base/text.h"
#include "runtime/jit/jit.h"
#include "runtime/kind.h"

struct runtime_hints {
    const char *const *command;
    string_vec settings;
};

struct runtime_hints *runtime_hints_new(const char *const *command, string_vec *environment) {
    struct runtime_hints *hints = xmemdup(&(struct runtime_hints){command}, sizeof *hints);
    for (size_t i = 0; runtime_kinds[i]; i++) {
        char *setting = runtime_kinds[i]->hint ? runtime_kinds[i]->hint() : NULL;
        if (setting) {
            vec_push(&hints->settings, setting);
            vec_push(environment, xstrdup(setting));
        }
    }
    return hints;
}

void runtime_hints_free(struct runtime_hints *hints) {
    if (hints)
        string_vec_free(&hints->settings);
    free(hints);
}

static const char *value_in(const string_vec *settings, const char *variable) {
    vec_each (setting, settings)
        if (text_starts_with(*setting, variable) && (*setting)[strlen(variable)] == '=')
            return *setting + strlen(variable) + 1;
    return NULL;
}

static void read_variable(struct launch *launch, const char *value, const char *hint) {
    const char *found = value ? strstr(value, hint) : NULL;
    launch->hinted = found;
    if (found)
        buffer_printf(&launch->rest, "%.*s %s ", (int)(found - value), value, found + strlen(hint));
}

/* A process that is gone already is taken to have had what its command had. */
void launch_read(struct launch *launch, const struct runtime_process *process,
                 const char *variable) {
    const struct runtime_hints *hints = process->host->hints;
    const char *hint = hints ? value_in(&hints->settings, variable) : NULL;
    if (!hint)
        return;
    const struct process_view *view = &jit_ledger(process->jit)->view;
    const char *users_own = getenv(variable);
    string_vec environment = {0}, words = {0};
    bool known = process_view_words(view, "environ", &environment);
    read_variable(launch, known ? value_in(&environment, variable) : hint, hint);
    buffer_printf(&launch->rest, "%s ", users_own ? users_own : "");
    process_view_words(view, "cmdline", &words);
    vec_each (word, &words)
        buffer_printf(&launch->rest, "%s ", *word);
    for (const char *const *word = hints->command; *word; word++)
        buffer_printf(&launch->rest, "%s ", *word);
    vec_each (letter, &launch->rest)
        *letter = *letter == '_' ? '-' : *letter;
    string_vec_free(&words);
    string_vec_free(&environment);
}

bool launch_mentions(struct launch *launch, const char *option) {
    return strstr(buffer_text(&launch->rest), option);
}

void launch_free(struct launch *launch) {
    vec_free(&launch->rest);
}
