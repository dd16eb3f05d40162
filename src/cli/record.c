#include "cli/record.h"

#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/input.h"
#include "os/path.h"

static bool set_delay(void *field, const char *value, struct error *error) {
    double milliseconds;
    if (!text_to_double(value, &milliseconds) || (milliseconds < 0 && milliseconds != -1) ||
        milliseconds > 1e12)
        return error_usage(error, "'%s' is not a number of milliseconds, or -1", value);
    *(int64_t *)field = (int64_t)(milliseconds * MILLISECOND);
    return true;
}

#define FIELD(name) offsetof(struct record_settings, name)

static const struct option options[] = {
    {'o', "output", "FILE", option_text, FIELD(output),
     "where to write (default perch.data); the file before is kept as FILE.old"},
    {0, "duration", "SECONDS", option_seconds, FIELD(duration),
     "stop recording after this long; a command goes on to its end"},
    {'D', "delay", "MS", set_delay, FIELD(delay), "begin after this long; -1 is --paused"},
    {0, "paused", NULL, option_flag, FIELD(paused), "begin at 'perch ctl start'"},
    {'q', "quiet", NULL, option_flag, FIELD(quiet), "print nothing but errors"},
    {0},
};

static const struct option series_options[] = {
    {0, "rotate", "SECONDS", option_seconds, FIELD(rotation.interval),
     "write a series, FILE.TIME or FOLDER/HOST.TIME, with a new piece this often"},
    {0, "switch-output", "[WHEN]", option_switch_output, FIELD(rotation),
     "the same, at SIGUSR2, or after a time or a size such as 30s or 100M"},
    {0, "keep|switch-max-files", "N", option_count, FIELD(keep),
     "remove all but the newest N pieces"},
    {0},
};

static const struct option push_options[] = {
    {0, "push", "URL", option_text, FIELD(push.url),
     "send a profile every 10 seconds, or as --rotate says; files are kept only with -o or --keep"},
    {0, "label", "KEY=VALUE", option_repeat, FIELD(push.labels),
     "add a label, or set service_name, host or container"},
    {0, "tenant", "ID", option_text, FIELD(push.tenant),
     "the tenant, on a server that has several"},
    {0, "push-credentials", "FILE", option_text, FIELD(push.credentials_file),
     "a token or USER:PASSWORD (default: the variable " PUSH_CREDENTIALS_VARIABLE ")"},
    {0, "push-ca", "FILE", option_text, FIELD(push.ca_file),
     "trust these authorities, and not the system's"},
    {0, "push-timeout", "SECONDS", option_seconds, FIELD(push.timeout),
     "for one request, and for what is left at the end (default 10)"},
    {0, "spool", "DIR", option_text, FIELD(push.spool),
     "where profiles wait (default ~/.local/state/perch/spool)"},
    {0, "spool-size", "SIZE", option_size, FIELD(push.spool_size),
     "beyond this, the oldest are dropped (default 64M)"},
    {0},
};

static const struct option perf_options[] = {
    {'g', NULL, NULL, option_ignored},
    {'z', "compression-level", "[N]", option_ignored},
    {'v', "verbose", NULL, option_ignored},
    {'T', "timestamp", NULL, option_ignored},
    {'P', "period", NULL, option_ignored},
    {'R', "raw-samples", NULL, option_ignored},
    {'s', "stat", NULL, option_ignored},
    {'B', "no-buildid", NULL, option_ignored},
    {'N', "no-buildid-cache", NULL, option_ignored},
    {'k', "clockid", "CLOCK", option_ignored},
    {0, "sample-cpu|buildid-all|buildid-mmap|no-buffering|no-bpf-event|namespaces|per-thread", NULL,
     option_ignored},
    {0, "aio|threads", "[N]", option_ignored},
    {0, "proc-map-timeout", "MS", option_ignored},
    {'b', "branch-any", NULL, option_refused, 0, "perch does not record branch stacks"},
    {'j', "branch-filter", "FILTER", option_refused, 0, "perch does not record branch stacks"},
    {'d', "data|phys-data", NULL, option_refused, 0, "perch does not record data addresses"},
    {'W', "weight", NULL, option_refused, 0, "perch does not record latencies"},
    {'I', "intr-regs|user-regs", "[REGISTERS]", option_refused, 0, "recordings hold no registers"},
    {'S', "snapshot|aux-sample", "[OPTIONS]", option_refused, 0,
     "perch does not record hardware traces"},
    {'u', "uid", "USER", option_refused, 0, "name the processes with -p, or their cgroup with -G"},
    {'r', "realtime", "PRIORITY", option_refused, 0, "run perch under chrt"},
    {'n', "no-samples", NULL, option_refused, 0, "'perch stat' counts without sampling"},
    {0, "control", "CHANNEL", option_refused, 0, "use --paused and 'perch ctl'"},
    {0, "switch-events", NULL, option_refused, 0, "--wall records the time between switches"},
    {0, "overwrite|max-size", "[VALUE]", option_refused, 0,
     "--rotate and --keep bound what is kept"},
    {0, "kernel-callchains|user-callchains", NULL, option_refused, 0,
     "stacks are always whole; see 'report --fold-kernel'"},
    {0},
};

static const struct option_group groups[] = {
    {"Recording", options, 0},
    {"Always on", series_options, 0},
    {"Pushing to Pyroscope", push_options, 0},
    SAMPLING_GROUPS(FIELD(sampling)),
    {NULL, perf_options, 0},
    {0},
};

#define SHORTEST_PIECE (10 * MILLISECOND)
#define USUAL_PUSH_INTERVAL (10 * SECOND)

static bool settle_output(struct record_settings *settings, struct error *error) {
    const struct push_options *push = &settings->push;
    if (!settings->output && (!push->url || settings->keep))
        settings->output = DEFAULT_INPUT;
    if (push->url && !rotation_is_on(&settings->rotation))
        settings->rotation.interval = USUAL_PUSH_INTERVAL;
    bool tunes_push = push->labels.count || push->tenant || push->credentials_file ||
                      push->ca_file || push->timeout || push->spool || push->spool_size;
    return push->url || !tunes_push ||
           error_usage(error, "--label, --tenant, --spool and the like need --push");
}

static bool check_series(const struct record_settings *settings, struct error *error) {
    const struct rotation *rotation = &settings->rotation;
    if (!rotation_is_on(rotation))
        return !settings->keep || error_usage(error, "--keep needs --rotate");
    if (rotation->interval && rotation->interval < SHORTEST_PIECE)
        return error_usage(error, "a piece must last at least 0.01 seconds");
    if (!settings->output)
        return true;
    if (!*settings->output || text_equal(settings->output, "-") ||
        (text_starts_with(settings->output, "/dev/") && !strchr(settings->output + 5, '/') &&
         !path_is_folder(settings->output)))
        return error_usage(error, "a series needs a name or a folder, not '%s'", settings->output);
    return true;
}

static int run(const struct command *command, char **words) {
    struct record_settings settings = {0};
    text_vec operands = {0};
    int status;
    if (command_parse(command, words, &settings, &operands, &status)) {
        struct error error = {0};
        settings.paused |= settings.delay < 0;
        settings.sampling.request.paused = settings.paused || settings.delay > 0;
        if (settle_output(&settings, &error) && check_series(&settings, &error) &&
            sampling_settings_resolve(&settings.sampling, &operands, &error))
            status = record_run(&settings);
        else
            status = print_command_error(&error, operands.count);
    }
    sampling_settings_free(&settings.sampling);
    vec_free(&settings.push.labels);
    vec_free(&operands);
    return status;
}

const struct command record_command = {
    .name = "record",
    .summary = "profile a command or running processes into perch.data",
    .usage = "[options] [--] COMMAND [ARGUMENTS]\n       perch record [options] -p PID[,...] | -t "
             "TID[,...] | -a",
    .description =
        "Samples CPU time 997 times a second, with whole stacks, through all threads and "
        "children.\n"
        "Beside -p, -t or -a, a command only tells how long to record; without one, Ctrl-C does.\n"
        "With a command, the exit status is the command's, or 125 if perch failed.\n",
    .groups = groups,
    .runs_command = true,
    .run = run,
};
