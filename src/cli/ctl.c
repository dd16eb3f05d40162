#include "base/text.h"
#include "cli/command.h"
#include "os/proc.h"
#include "recorder/control.h"

enum { ANCESTOR_LIMIT = 64 };

static bool ask(int recorder, enum control_verb verb, char answer[CONTROL_LINE_SIZE],
                struct error *error) {
    char *name = control_name(recorder);
    bool obeyed = control_ask(name, verb, answer, error);
    free(name);
    return obeyed;
}

static bool descends_from(int pid, int ancestor) {
    struct proc_info process;
    for (int i = 0; i < ANCESTOR_LIMIT && pid != ancestor && proc_read(pid, &process); i++)
        pid = process.parent;
    return pid == ancestor;
}

/* With no `pid`, whether the recorder obeys this user. */
static bool profiles(int recorder, int pid) {
    char answer[CONTROL_LINE_SIZE];
    if (!ask(recorder, CONTROL_TARGETS, answer, NULL))
        return false;
    string_vec targets = {0};
    bool found = !pid;
    text_split(answer, ' ', &targets);
    vec_each (word, &targets) {
        uint64_t target;
        found = found || (text_to_u64(*word, &target) && descends_from(pid, (int)target));
    }
    string_vec_free(&targets);
    return found;
}

static bool report_choice(const int_vec *matches, int pid, struct error *error) {
    if (!matches->count && pid)
        return error_set(error, "process %d is neither a recorder of yours nor profiled by one",
                         pid);
    if (!matches->count)
        return error_set(error, "no recorder of yours is running");
    struct buffer list = {0};
    vec_each (match, matches)
        buffer_printf(&list, " %d", *match);
    error_fill(error, 0, false, "several recorders are running; name one of%s", buffer_text(&list));
    vec_free(&list);
    return false;
}

static bool find_recorder(int pid, int *recorder, struct error *error) {
    int_vec recorders = {0}, matches = {0};
    control_list_recorders(&recorders);
    vec_each (candidate, &recorders)
        if (*candidate == pid)
            vec_push(&matches, pid);
    for (size_t i = 0, named = matches.count; i < recorders.count && !named; i++)
        if (profiles(recorders.items[i], pid))
            vec_push(&matches, recorders.items[i]);
    bool found = matches.count == 1 || report_choice(&matches, pid, error);
    *recorder = matches.count ? matches.items[0] : 0;
    vec_free(&recorders);
    vec_free(&matches);
    return found;
}

static const char *const verbs[] = {
    [CONTROL_START] = "start", [CONTROL_STOP] = "stop", [CONTROL_SNAPSHOT] = "snapshot", NULL};

static bool control(const text_vec *operands, struct error *error) {
    int verb = 0, recorder = 0;
    uint64_t pid = 0;
    if (operands->count < 1 || operands->count > 2)
        return error_usage(error, "ctl takes start, stop or snapshot, and perhaps a pid");
    if (!option_choose(operands->items[0], verbs, &verb, error))
        return false;
    if (operands->count == 2 && (!text_to_u64(operands->items[1], &pid) || !pid || pid > INT32_MAX))
        return error_usage(error, "'%s' is not a pid", operands->items[1]);
    char answer[CONTROL_LINE_SIZE];
    const char *own = getenv(CONTROL_VARIABLE);
    bool obeyed = !pid && own ? control_ask(own, verb, answer, error)
                              : find_recorder((int)pid, &recorder, error) &&
                                    ask(recorder, verb, answer, error);
    if (obeyed && *answer == ' ')
        puts(answer + 1);
    return obeyed;
}

static int run(const struct command *command, char **words) {
    text_vec operands = {0};
    struct error error = {0};
    int status;
    if (command_parse(command, words, NULL, &operands, &status))
        status = control(&operands, &error) ? STATUS_DONE : print_error(&error);
    vec_free(&operands);
    return status;
}

const struct command ctl_command = {
    .name = "ctl",
    .summary = "switch a running recorder on and off, or have it save what it has",
    .usage = "start|stop|snapshot [PID]",
    .description =
        "PID is that of 'perch record' or of a process that it profiles. It may be left out when "
        "you\n"
        "have one recorder running, and within a command that runs under 'perch record --paused'.\n"
        "ctl returns once the recorder has acted. Under --rotate, snapshot completes the current\n"
        "piece and prints its path.\n",
    .verbs = verbs,
    .operand = "PID",
    .run = run,
};
