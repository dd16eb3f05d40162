#include "cli/stat.h"

#include "base/text.h"
#include "cli/command.h"
#include "os/output.h"

#include <errno.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

static bool choose_parting(struct stat_session *session, struct error *error) {
    enum parting *chosen = &session->ledger.parting;
    for (enum parting parting = BY_THREAD; parting <= BY_NODE; parting++) {
        if (session->settings->partings[parting] && *chosen)
            return error_usage(error, "choose one of -A and the --per- options");
        if (session->settings->partings[parting])
            *chosen = parting;
    }
    enum target_kind kind = session->target.kind;
    if (*chosen == BY_THREAD && kind == TARGET_COMMAND)
        return error_usage(error, "--per-thread needs running threads: -p, -t, -a or -G");
    if (*chosen > BY_CPU && kind != TARGET_CPUS)
        return error_usage(error, "counts for each core, die, socket or node need -a, -C or -G");
    session->target.cpus_chosen |= *chosen == BY_CPU && kind != TARGET_CPUS;
    return true;
}

static bool check_settings(const struct stat_settings *settings, bool has_command,
                           struct error *error) {
    if (settings->separator && settings->json)
        return error_usage(error, "choose one of -x and -j");
    if (settings->path && settings->log_fd)
        return error_usage(error, "choose one of -o and --log-fd");
    if (settings->all_user && settings->all_kernel)
        return error_usage(error, "choose one of --all-user and --all-kernel");
    if (settings->interval_count && !settings->interval)
        return error_usage(error, "--interval-count needs -I");
    if (settings->runs != 1 && !has_command && !settings->timeout)
        return error_usage(error, "-r needs a command to repeat, or --duration");
    return true;
}

static FILE *open_descriptor(uint64_t number, struct error *error) {
    int fd = fcntl((int)MIN_OF(number, INT32_MAX), F_DUPFD_CLOEXEC, 3);
    FILE *stream = fd >= 0 ? fdopen(fd, "w") : NULL;
    if (!stream)
        error_fill(error, errno, false, "cannot write to descriptor %ju", (uintmax_t)number);
    return stream;
}

static bool open_output(struct stat_session *session, struct error *error) {
    const struct stat_settings *settings = session->settings;
    FILE **out = &session->printer.out;
    if (!settings->path)
        return (*out = settings->log_fd ? open_descriptor(settings->log_fd, error) : stderr);
    bool to_file = !text_equal(settings->path, "-");
    session->output =
        output_open(settings->path, settings->append ? OUTPUT_APPENDED : OUTPUT_DOCUMENT, error);
    if (!session->output)
        return false;
    *out = output_stream(session->output);
    time_t now = time(NULL);
    char date[32];
    if (to_file && !settings->json && ctime_r(&now, date))
        fprintf(*out, "# started on %s\n", date);
    return true;
}

static bool close_output(struct stat_session *session, bool keep, struct error *error) {
    FILE *out = session->printer.out;
    if (session->output && keep)
        return output_close(session->output, error);
    if (session->output)
        output_abandon(session->output);
    if (session->output || !out || out == stderr)
        return true;
    bool failed = ferror(out);
    return (fclose(out) == 0 && !failed) || error_system(error, errno, "cannot write the counts");
}

static char *make_title(const struct stat_session *session) {
    if (session->target.kind != TARGET_COMMAND)
        return target_describe(&session->target);
    struct buffer title = {0};
    for (const char *const *word = session->command; *word; word++)
        buffer_printf(&title, "%s%s", title.count ? " " : "'", *word);
    buffer_append_text(&title, "'");
    return buffer_text(&title);
}

static void print_results(struct stat_session *session, const char *title) {
    const struct stat_settings *settings = session->settings;
    if (!session->printer.has_heading || settings->summary || settings->runs != 1)
        stat_print_totals(&session->printer, &session->ledger, title, &session->runs);
    if (session->latecomers)
        print_note(
            "the probes' counts are only lower bounds: they missed the first milliseconds of "
            "%zu new thread%s; with -G or -a they miss nothing",
            session->latecomers, session->latecomers > 1 ? "s or processes" : " or process");
}

static bool measure(struct stat_session *session, struct error *error) {
    uint64_t wanted = session->settings->runs;
    char *title = make_title(session);
    bool going = true;
    while (going && !session->interrupted && (!wanted || session->runs.count < wanted)) {
        going = stat_run(session, error);
        session->interrupted |= interrupts_take(session->interrupts, NULL) != 0;
    }
    if (session->runs.count)
        print_results(session, title);
    free(title);
    return going;
}

static bool set_up(struct stat_session *session, struct error *error) {
    struct stat_settings *settings = session->settings;
    session->printer.settings = settings;
    session->ledger = (struct ledger){.events = &settings->choice.events,
                                      .unscaled = settings->unscaled,
                                      .unmerged = settings->unmerged};
    return check_settings(settings, session->command, error) &&
           target_resolve(&session->target, &settings->request, session->command, error) &&
           choose_parting(session, error) &&
           stat_choose_events(settings, &session->target, error) && open_output(session, error) &&
           (session->interrupts = interrupts_open(error));
}

static int run_session(struct stat_session *session) {
    struct error error = {0};
    bool done = set_up(session, &error) && measure(session, &error);
    done &= close_output(session, session->runs.count, done ? &error : NULL);
    if (done)
        return session->status;
    int status = print_command_error(&error, session->command);
    bool not_run = session->status == STATUS_CANNOT_RUN || session->status == STATUS_NOT_FOUND;
    return not_run ? session->status : status;
}

static int run(const struct command *command, char **words) {
    struct stat_settings settings = {.runs = 1};
    text_vec operands = {0};
    int status = STATUS_DONE;
    if (command_parse(command, words, &settings, &operands, &status)) {
        struct stat_session session = {&settings, operands.count ? operands.items : NULL};
        status = run_session(&session);
        interrupts_close(session.interrupts);
        ledger_free(&session.ledger);
        target_free(&session.target);
        vec_free(&session.runs);
    }
    event_list_free(&settings.choice.events);
    target_request_free(&settings.request);
    vec_free(&operands);
    return status;
}

const struct command stat_command = {
    .name = "stat",
    .summary = "count events",
    .usage = "[options] [--] [COMMAND [ARGUMENTS]]",
    .description =
        "Counts events in a command, in running processes or on whole CPUs, and prints\n"
        "the counts on standard error. Beside -p, -t, -a, -C or -G, a command only sets\n"
        "how long to count.\n",
    .groups = stat_option_groups,
    .runs_command = true,
    .run = run,
};
