#include "push/sender.h"

#include "base/intern.h"
#include "os/clock.h"
#include "os/wakeup.h"

#define FIRST_PAUSE (500 * MILLISECOND)
#define LONGEST_PAUSE (60 * SECOND)
#define LONGEST_ASKED_PAUSE (900 * SECOND)
#define RETELL_INTERVAL (600 * SECOND)

PRINTF_LIKE(2, 3) static void tell(const struct sender *sender, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    sender->on_note(text);
    free(text);
}

static void tell_refusal(struct sender *sender, const struct server_answer *answer) {
    vec_each (status, &sender->told_refusals)
        if (*status == answer->status)
            return;
    vec_push(&sender->told_refusals, answer->status);
    tell(sender, "%s refuses a profile: %s. Refused profiles are dropped and counted",
         server_name(sender->server), answer->reason.message);
}

static void tell_failure(struct sender *sender, const struct server_answer *answer) {
    uint64_t now = clock_monotonic();
    if ((sender->told_failure_at && now - sender->told_failure_at < RETELL_INTERVAL) ||
        sender_is_over(sender))
        return;
    sender->told_failure_at = now;
    sender->owes_good_news = true;
    tell(sender, "cannot push to %s: %s. Profiles wait in the spool, and are tried again",
         server_name(sender->server), answer->reason.message);
}

/* A little of the pause is left to chance, or a fleet would come back all at once. */
static void plan_pause(struct sender *sender, const struct server_answer *answer) {
    uint64_t now = clock_monotonic();
    sender->pause = MIN_OF(MAX_OF(2 * sender->pause, FIRST_PAUSE), LONGEST_PAUSE);
    uint64_t chance = hash_bytes(&now, sizeof now) % (sender->pause / 2);
    uint64_t asked = MIN_OF(answer->retry_after, LONGEST_ASKED_PAUSE);
    sender->resume_at = now + MAX_OF(sender->pause / 2, asked) + chance;
    sender->pause_was_asked = asked;
}

static void send_request(struct sender *sender, const struct buffer *request) {
    struct server_answer answer = server_send(sender->server, request);
    if (!spool_settle(sender->spool, answer.verdict) || answer.verdict == SPOOL_REFUSED) {
        tell_refusal(sender, &answer);
    } else if (answer.verdict != SPOOL_SENT) {
        tell_failure(sender, &answer);
    } else if (sender->owes_good_news) {
        sender->owes_good_news = false;
        tell(sender, "%s takes profiles again", server_name(sender->server));
    }
    if (answer.pause)
        plan_pause(sender, &answer);
    else
        sender->pause = 0;
}

bool sender_is_over(void *context) {
    struct sender *sender = context;
    uint64_t end_at = sender->end_at;
    return end_at && clock_monotonic() >= end_at;
}

/* At the end there is a fresh try, unless the server has said when. */
static void begin_last_round(struct sender *sender) {
    if (!sender->pause_was_asked)
        sender->resume_at = sender->pause = 0;
}

void *sender_run(void *context) {
    struct sender *sender = context;
    struct buffer request = {0};
    for (bool ending = false; !sender_is_over(sender);) {
        wakeup_clear(sender->wakeup);
        uint64_t end_at = sender->end_at;
        if (end_at && !ending)
            begin_last_round(sender);
        ending = end_at;
        bool paused = clock_monotonic() < sender->resume_at;
        if (!paused && spool_take(sender->spool, &request))
            send_request(sender, &request);
        else if (ending &&
                 (sender->resume_at >= end_at || !spool_counts(sender->spool).waiting.profiles))
            break;
        else
            wait_for_any(&sender->wakeup, 1,
                         paused ? sender->resume_at : clock_monotonic() + LONGEST_PAUSE);
    }
    vec_free(&request);
    vec_free(&sender->told_refusals);
    wakeup_set(sender->ended);
    return NULL;
}
