#include "sampler/signal/gaps.h"

#include "base/text.h"

enum { MOST_NAMED = 3 };

const char *gap_text(unsigned gap) {
    static const char *const texts[GAP_COUNT] = {
        [PRELOAD_UNREADABLE] = "cannot be read",
        [PRELOAD_STATIC] = "is linked statically",
        [PRELOAD_GO] = "is a Go program",
        [PRELOAD_OTHER_MACHINE] = "is built for another instruction set",
        [PRELOAD_OTHER_LOADER] = "uses another C library",
        [PRELOAD_PRIVILEGED] = "gains privileges",
        [GAP_OUT_OF_REACH] = "runs as another user, or in another root or PID namespace",
        [GAP_BLOCKED] = "blocks SIGPROF",
        [GAP_OWN_TIMER] = "needs the profiling timer for itself",
        [GAP_NO_TIMER] = "has threads for which there is no timer (see ulimit -i)",
        [GAP_SANDBOX] = "puts itself under a seccomp filter",
    };
    return gap < GAP_COUNT ? texts[gap] : NULL;
}

void gaps_add(struct gaps *gaps, unsigned gap, const char *program) {
    if (!gap_text(gap) || gaps->programs[gap].count > MOST_NAMED)
        return;
    vec_each (known, &gaps->programs[gap])
        if (text_equal(*known, program))
            return;
    vec_push(&gaps->programs[gap], xstrdup(program));
}

static void tell_gap(unsigned gap, const string_vec *programs, struct raw_sink *sink) {
    struct buffer note = {0};
    buffer_printf(&note, "%s %s, so the signal sampler missed %s", programs->items[0],
                  gap_text(gap), gap < GAP_BLOCKED ? "it" : "some of its time");
    for (size_t i = 1; i < programs->count; i++)
        buffer_printf(&note, "%s%s", i == 1 ? " (likewise " : ", ",
                      i < MOST_NAMED ? programs->items[i] : "others");
    buffer_append_text(&note, programs->count > 1 ? ")" : "");
    if (gap != PRELOAD_PRIVILEGED && gap != PRELOAD_UNREADABLE)
        buffer_append_text(&note, "; --sampler ptrace would see that");
    raw_emit_note(sink, buffer_text(&note));
    vec_free(&note);
}

void gaps_tell(const struct gaps *gaps, bool time_is_missing, struct raw_sink *sink) {
    for (unsigned gap = 0; gap < GAP_COUNT; gap++)
        if (gaps->programs[gap].count && (gap != GAP_BLOCKED || time_is_missing))
            tell_gap(gap, &gaps->programs[gap], sink);
}

void gaps_free(struct gaps *gaps) {
    for (unsigned gap = 0; gap < GAP_COUNT; gap++)
        string_vec_free(&gaps->programs[gap]);
}
