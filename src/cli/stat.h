/* What the files of the stat command share. */
#ifndef PERCH_CLI_STAT_H
#define PERCH_CLI_STAT_H

#include "base/buffer.h"
#include "cli/measure_options.h"
#include "event/ledger.h"

struct stat_settings {
    struct event_choice choice;
    struct target_request request;
    int detail;
    bool no_events, one_group, all_user, all_kernel;
    uint64_t runs; /* 0 repeats until interrupted */
    uint64_t delay, timeout, interval, interval_count;
    const char *before, *after; /* shell commands around each run */
    bool sync;
    bool partings[BY_NODE + 1];
    bool unscaled, unmerged;
    const char *separator, *path;
    bool json, append, plain_numbers, summary, table, quiet;
    uint64_t log_fd;
};

extern const struct option_group stat_option_groups[];

/* Completes the events: the default set, those of -d, and the options that change all of them. */
bool stat_choose_events(struct stat_settings *settings, const struct target *target,
                        struct error *error);

struct stat_printer {
    const struct stat_settings *settings;
    FILE *out;
    bool has_heading; /* that of the intervals is out */
};

/* `time` is the interval's end, since the start of its run. */
void stat_print_interval(struct stat_printer *printer, const struct ledger *ledger, uint64_t time);
/* `runs` holds the elapsed time of each. */
void stat_print_totals(struct stat_printer *printer, const struct ledger *ledger, const char *title,
                       const u64_vec *runs);

#define STAT_SUMMARY "summary"

/* One count, ready for any of the three forms. */
struct stat_row {
    const struct ledger *ledger;
    const struct ledger_part *part;
    const struct event *event;
    const struct count *count;
    const char *time; /* of an interval, STAT_SUMMARY for the totals after intervals, or NULL */
    bool is_mean;
    const char *missing; /* "<not supported>", "<not counted>", or NULL */
    double value;
    const char *unit;
    int decimals;
    double percent_running;
    struct metric metric;
};

/* perf's fields in perf's order. */
void stat_append_csv(struct buffer *line, const struct stat_row *row,
                     const struct stat_settings *settings);
void stat_append_json(struct buffer *line, const struct stat_row *row,
                      const struct stat_settings *settings);

struct stat_session {
    struct stat_settings *settings;
    const char *const *command; /* or NULL */
    struct target target;
    struct interrupts *interrupts;
    struct stat_printer printer;
    struct output *output; /* or NULL */
    struct ledger ledger;
    u64_vec runs;
    size_t latecomers;
    int status;       /* of the first run that failed */
    bool interrupted; /* no more runs are wanted */
};

/* Measures once, and adds that to the ledger. On failure, `status` is set if the command is why. */
bool stat_run(struct stat_session *session, struct error *error);

#endif
