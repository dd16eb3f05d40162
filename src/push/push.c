#include "push/push.h"

#include "os/clock.h"
#include "os/own_folder.h"
#include "os/wakeup.h"
#include "push/profiles.h"
#include "push/sender.h"
#include "view/number.h"

#include <pthread.h>

#define USUAL_SPOOL_SIZE (64 * MIB)
#define USUAL_TIMEOUT (10 * SECOND)
#define DROP_NOTE_INTERVAL (600 * SECOND)

enum { PIECE_LIMIT = 16 };

struct push {
    struct push_options options;
    struct label_set labels;
    struct sender sender;
    pthread_t maker_thread, sender_thread;
    bool maker_runs, sender_runs;
    struct profile_maker maker; /* these are the making thread's, while it runs */
    uint64_t told_drops_at, told_drops;
    bool told_trouble;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    VEC(FILE *) pieces;
    uint64_t pieces_passed_over;
    bool ending;
};

static bool open_spool(struct push *push, struct error *error) {
    char *folder = push->options.spool ? xstrdup(push->options.spool) : own_folder_usual("spool");
    if (!folder || !*folder) {
        free(folder);
        return error_usage(error, "name a folder for what waits to be pushed, with --spool");
    }
    push->sender.spool = spool_open(folder, server_destination(push->sender.server),
                                    push->options.spool_size, error);
    free(folder);
    return push->sender.spool;
}

struct push *push_open(const struct push_options *options, struct error *error) {
    struct push *push = xcalloc(1, sizeof *push);
    struct sender *sender = &push->sender;
    push->options = *options;
    push->options.timeout = options->timeout ? options->timeout : USUAL_TIMEOUT;
    push->options.spool_size = options->spool_size ? options->spool_size : USUAL_SPOOL_SIZE;
    *sender = (struct sender){.on_note = options->on_note, .wakeup = -1, .ended = -1};
    pthread_mutex_init(&push->lock, NULL);
    pthread_cond_init(&push->changed, NULL);
    if (!label_set_parse(&push->labels, &options->labels, error) ||
        !(sender->server = server_open(&push->options, sender_is_over, sender, error)) ||
        !open_spool(push, error) || (sender->wakeup = wakeup_open(error)) < 0 ||
        (sender->ended = wakeup_open(error)) < 0) {
        push_free(push);
        return NULL;
    }
    label_set_offer(&push->labels, LABEL_SERVICE, options->service ? options->service : "");
    label_set_offer(&push->labels, LABEL_HOST, options->host);
    return push;
}

static struct push_counts count_all(struct push *push) {
    struct push_counts counts = spool_counts(push->sender.spool);
    counts.lost = push->maker.lost;
    pthread_mutex_lock(&push->lock);
    counts.pieces_passed_over = push->pieces_passed_over;
    pthread_mutex_unlock(&push->lock);
    return counts;
}

static void append_amount(struct buffer *text, const struct push_amount *amount, const char *fate) {
    if (amount->profiles)
        buffer_printf(text, "%s%s profile%s (%s samples) %s", text->count ? ", " : "dropped ",
                      format_count((double)amount->profiles).text, amount->profiles > 1 ? "s" : "",
                      format_count((double)amount->samples).text, fate);
}

static void tell_drops(const struct push *push, const struct push_counts *counts,
                       const char *ending) {
    struct buffer text = {0};
    append_amount(&text, &counts->refused, "that the server refused");
    append_amount(&text, &counts->no_room, "that the spool could not keep");
    if (counts->pieces_passed_over)
        buffer_printf(&text, "%s%s intervals that could not be turned into profiles",
                      text.count ? ", " : "dropped ",
                      format_count((double)counts->pieces_passed_over).text);
    if (counts->lost)
        buffer_printf(&text, "%s%s samples that came faster than they could be recorded",
                      text.count ? ", " : "dropped ", format_count((double)counts->lost).text);
    if (text.count) {
        buffer_append_text(&text, ending);
        push->options.on_note(buffer_text(&text));
    }
    vec_free(&text);
}

static void tell_drops_now_and_then(struct push *push) {
    uint64_t now = clock_monotonic();
    if (now - push->told_drops_at < DROP_NOTE_INTERVAL)
        return;
    struct push_counts counts = count_all(push);
    uint64_t drops =
        counts.refused.profiles + counts.no_room.profiles + counts.pieces_passed_over + counts.lost;
    if (drops > push->told_drops)
        tell_drops(push, &counts, ", so far");
    push->told_drops = drops;
    push->told_drops_at = now;
}

static void tell_trouble(struct push *push, struct error *error) {
    error_add_context(error, "profiles are being dropped");
    if (!push->told_trouble)
        push->options.on_note(error->message);
    push->told_trouble = true;
}

static void take_request(void *context, const struct buffer *request, uint64_t samples) {
    struct push *push = context;
    struct error error = {0};
    if (!spool_add(push->sender.spool, request, samples, &error))
        tell_trouble(push, &error);
}

/* NULL at the end. */
static FILE *next_piece(struct push *push) {
    pthread_mutex_lock(&push->lock);
    while (!push->pieces.count && !push->ending)
        pthread_cond_wait(&push->changed, &push->lock);
    FILE *piece = push->pieces.count ? push->pieces.items[0] : NULL;
    vec_remove(&push->pieces, 0, piece ? 1 : 0);
    pthread_mutex_unlock(&push->lock);
    return piece;
}

static void *run_maker(void *context) {
    struct push *push = context;
    push->maker = (struct profile_maker){&push->labels, !push->options.service, take_request, push};
    push->told_drops_at = clock_monotonic();
    for (FILE *piece; (piece = next_piece(push));) {
        struct error error = {0};
        if (!profiles_make(&push->maker, piece, &error)) {
            push_add(push, NULL);
            tell_trouble(push, &error);
        }
        wakeup_set(push->sender.wakeup);
        tell_drops_now_and_then(push);
    }
    return NULL;
}

bool push_start(struct push *push, struct error *error) {
    int errnum = pthread_create(&push->maker_thread, NULL, run_maker, push);
    push->maker_runs = !errnum;
    if (!errnum)
        errnum = pthread_create(&push->sender_thread, NULL, sender_run, &push->sender);
    push->sender_runs = !errnum;
    return !errnum || error_system(error, errnum, "cannot start a thread to push from");
}

void push_add(struct push *push, FILE *piece) {
    pthread_mutex_lock(&push->lock);
    bool taken = piece && push->pieces.count < PIECE_LIMIT;
    if (taken)
        vec_push(&push->pieces, piece);
    else
        push->pieces_passed_over++;
    pthread_mutex_unlock(&push->lock);
    pthread_cond_signal(&push->changed);
    if (piece && !taken)
        fclose(piece);
}

static void end_maker(struct push *push) {
    pthread_mutex_lock(&push->lock);
    push->ending = true;
    pthread_mutex_unlock(&push->lock);
    pthread_cond_signal(&push->changed);
    if (push->maker_runs)
        pthread_join(push->maker_thread, NULL);
    push->maker_runs = false;
}

static void end_sender_by(struct push *push, uint64_t time) {
    push->sender.end_at = time;
    if (push->sender_runs)
        wakeup_set(push->sender.wakeup);
}

static void stop_sender(struct push *push) {
    end_sender_by(push, clock_monotonic());
    if (push->sender_runs)
        pthread_join(push->sender_thread, NULL);
    push->sender_runs = false;
}

static void tell_of_waiting(const struct push *push, const struct push_amount *waiting) {
    char *text =
        xasprintf("%s profile%s (%s samples) not sent yet: the next run that pushes there "
                  "takes them from %s",
                  format_count((double)waiting->profiles).text, waiting->profiles > 1 ? "s" : "",
                  format_count((double)waiting->samples).text, spool_path(push->sender.spool));
    push->options.on_note(text);
    free(text);
}

struct push_counts push_finish(struct push *push, bool (*give_up)(void *context), void *context) {
    end_maker(push);
    end_sender_by(push, clock_monotonic() + push->options.timeout);
    while (push->sender_runs && !give_up(context) &&
           !wait_for_any(&push->sender.ended, 1, clock_monotonic() + 50 * MILLISECOND))
        continue;
    stop_sender(push);
    struct push_counts counts = count_all(push);
    tell_drops(push, &counts, "");
    if (counts.waiting.profiles)
        tell_of_waiting(push, &counts.waiting);
    return counts;
}

void push_free(struct push *push) {
    if (!push)
        return;
    end_maker(push);
    stop_sender(push);
    vec_each (piece, &push->pieces)
        fclose(*piece);
    vec_free(&push->pieces);
    wakeup_close(push->sender.wakeup);
    wakeup_close(push->sender.ended);
    spool_free(push->sender.spool);
    server_free(push->sender.server);
    label_set_free(&push->labels);
    pthread_cond_destroy(&push->changed);
    pthread_mutex_destroy(&push->lock);
    free(push);
}
