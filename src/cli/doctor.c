#include "base/text.h"
#include "cli/command.h"
#include "event/checkup.h"
#include "sampler/bpf/bpf_sampler.h"
#include "view/json.h"

enum { TOPIC_WIDTH = 19, MARK_WIDTH = 5 };

static const struct option options[] = {
    {0, "format", "FORMAT", option_text_or_json, 0, "text (default) or json",
     .choices = text_or_json},
    {0},
};

static void print_line(const char *mark, const char *topic, const char *label, const char *text) {
    struct buffer line = {0};
    buffer_append_printable(&line, text);
    printf("%-*s%-*s%s%s\n", MARK_WIDTH, mark, TOPIC_WIDTH, topic, label, buffer_text(&line));
    vec_free(&line);
}

static void print_text(const struct checkup *checkup) {
    size_t gaps = 0;
    vec_each (finding, &checkup->findings) {
        print_line(finding->cost ? "gap" : "ok", finding->topic, "", finding->state);
        if (finding->cost)
            print_line("", "", "  cost: ", finding->cost);
        if (finding->remedy)
            print_line("", "", "  mend: ", finding->remedy);
        gaps += finding->cost != NULL;
    }
    if (gaps)
        printf("\n%zu gap%s. perch changes no setting itself.\n", gaps, gaps > 1 ? "s" : "");
    else
        puts("\nNo gaps.");
}

static void print_json(const struct checkup *checkup) {
    struct json json = {stdout};
    json_open_object(&json, NULL, JSON_LINES);
    json_open_array(&json, "findings", JSON_LINES);
    vec_each (finding, &checkup->findings) {
        json_open_object(&json, NULL, JSON_FLAT);
        json_string(&json, "topic", finding->topic);
        json_bool(&json, "ok", !finding->cost);
        json_string(&json, "state", finding->state);
        if (finding->cost)
            json_string(&json, "cost", finding->cost);
        if (finding->remedy)
            json_string(&json, "remedy", finding->remedy);
        json_close(&json);
    }
    json_close(&json);
    json_close(&json);
}

static int run(const struct command *command, char **words) {
    bool as_json = false;
    int status = STATUS_DONE;
    text_vec programs = {0};
    if (!command_parse(command, words, &as_json, &programs, &status))
        return status;
    struct checkup checkup = {0};
    struct error error = {0};
    checkup_machine(&checkup, bpf_sampler_try(&error) ? NULL : &error);
    checkup_c_library(&checkup);
    vec_each (program, &programs)
        if (!checkup_program(&checkup, *program, &error))
            status = print_error(&error);
    (as_json ? print_json : print_text)(&checkup);
    checkup_free(&checkup);
    vec_free(&programs);
    return status;
}

const struct command doctor_command = {
    .name = "doctor",
    .summary = "tell what this machine allows, and what would allow more",
    .usage = "[options] [PROGRAM]...",
    .description =
        "Checks what this machine allows this user. For each gap it says what that costs\n"
        "and which command mends it; it changes nothing itself. Programs and libraries\n"
        "that are named are checked for unwind tables and debug information.\n",
    .groups = (const struct option_group[]){{"Options", options}, {0}},
    .run = run,
};
