#include "cli/complete.h"

#include "base/text.h"
#include "cli/suggest.h"

/* What the words before the cursor leave open. */
struct context {
    const struct option *awaiting; /* the option whose value may come next */
    bool options_ended;
    size_t operands;
    size_t first_operand; /* its index among the words */
};

static const struct option *find_long(const struct command *command, const char *word) {
    char *name = xstrndup(word + 2, strcspn(word + 2, "="));
    const struct option *option = options_find(command->groups, 0, name);
    free(name);
    return option;
}

/* The option in `word` that has a value but is not given it there, or NULL. */
static const struct option *find_awaiting(const struct command *command, const char *word) {
    if (word[1] == '-') {
        const struct option *option = find_long(command, word);
        return option && option->value && !strchr(word, '=') ? option : NULL;
    }
    for (const char *letter = word + 1; *letter; letter++) {
        const struct option *option = options_find(command->groups, *letter, NULL);
        if (option && option->value)
            return letter[1] ? NULL : option;
    }
    return NULL;
}

static bool is_value(const struct option *option, const char *word) {
    if (!option || option->value[0] != '[')
        return option != NULL;
    return *word != '-' && option->takes && (!*word || option->takes(word));
}

static struct context read_context(const struct command *command, char **words, size_t count) {
    struct context context = {0};
    for (size_t i = 0; i < count; i++) {
        const char *word = words[i];
        const struct option *awaiting = context.awaiting;
        context.awaiting = NULL;
        if (is_value(awaiting, word))
            continue;
        if (context.options_ended || word[0] != '-' || !word[1]) {
            context.first_operand = context.operands++ ? context.first_operand : i;
            context.options_ended |= command->runs_command;
        } else if (text_equal(word, "--")) {
            context.options_ended = true;
        } else {
            context.awaiting = find_awaiting(command, word);
        }
    }
    return context;
}

static void suggest_spellings(const struct option *option, const char *typed) {
    if (option->letter)
        suggest(typed, (const char[]){'-', option->letter, '\0'}, option->help);
    string_vec names = {0};
    text_split(option->names ? option->names : "", '|', &names);
    vec_each (name, &names) {
        char *spelling = xasprintf("--%s", *name);
        suggest(typed, spelling, option->help);
        free(spelling);
    }
    string_vec_free(&names);
}

static void complete_option(const struct command *command, const char *word) {
    suggest_begin("words", "", 0);
    struct option shown;
    for (const struct option_group *group = command->groups; group && group->options; group++)
        for (const struct option *option = group->options; option->set; option++)
            if (option_is_shown(command->groups, option, &shown))
                suggest_spellings(&shown, word);
    suggest(word, "--help", "list the options");
}

static void complete_joined_value(const struct command *command, const char *word) {
    const struct option *option = find_long(command, word);
    if (option && option->value)
        suggest_value(option->value, option->choices, word, strcspn(word, "=") + 1);
    else
        suggest_begin("words", "", 0);
}

static bool starts_choice(const char *const *choices, const char *word) {
    while (choices && *choices && !text_starts_with(*choices, word))
        choices++;
    return choices && *choices;
}

/* `words` follow the command's name; the one at `last` is being typed. */
static void complete_command(const struct command *command, char **words, size_t last) {
    struct context context = read_context(command, words, last);
    const struct option *option = context.awaiting;
    const char *word = words[last];
    if (option && (is_value(option, word) || starts_choice(option->choices, word)))
        suggest_value(option->value, option->choices, word, 0);
    else if (!context.options_ended && text_starts_with(word, "--") && strchr(word, '='))
        complete_joined_value(command, word);
    else if (!context.options_ended && *word == '-')
        complete_option(command, word);
    else if (command->runs_command)
        printf("command\t%zu\n", 2 + (context.operands ? context.first_operand : last));
    else if (!context.operands && starts_choice(command->verbs, word))
        suggest_value("", command->verbs, word, 0);
    else
        suggest_value(command->operand ? command->operand : "FILE", NULL, word, 0);
}

static void complete_name(const struct command *const *commands, size_t count, const char *word) {
    suggest_begin("words", "", 0);
    for (size_t i = 0; i < count; i++)
        suggest(word, commands[i]->name, commands[i]->summary);
}

void complete_words(const struct command *const *commands, size_t count, char **words) {
    size_t total = 0;
    while (words[total])
        total++;
    if (total == 2 && text_equal(words[0], "help")) {
        complete_name(commands, count, words[1]);
    } else if (total < 2) {
        const char *word = total ? words[0] : "";
        complete_name(commands, count, word);
        suggest(word, "help", "list the commands, or one command's options");
        if (*word == '-') {
            suggest(word, "--help", "list the commands");
            suggest(word, "--version", "give the version");
        }
    } else {
        for (size_t i = 0; i < count; i++)
            if (text_equal(commands[i]->name, words[0]))
                complete_command(commands[i], words + 1, total - 2);
    }
}
