#include "recorder/line_namer.h"

#include "base/arena.h"
#include "base/vec.h"
#include "object/binary_cache.h"
#include "object/debug_server.h"
#include "object/symbolizer.h"

#include <pthread.h>

struct line_source {
    struct code *code;
    const struct binary *binary;
    struct symbolizer *symbolizer; /* the naming thread's */
};

struct question {
    struct line_source *source;
    uint64_t offset;
    bool introduces; /* asks nothing: the binary is new */
};

typedef VEC(struct question) question_vec;

struct answers {
    VEC(struct line_answer) list;
    struct arena arena;
};

struct line_namer {
    struct debug_server *server;
    struct binary_cache *cache;
    question_vec unsent;
    pthread_t thread;
    bool started;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    question_vec questions;
    size_t answered; /* of `questions` */
    struct answers answers;
    bool busy, ending, given_up;
};

static const char *keep_text(struct arena *arena, const char *text) {
    return text ? arena_strdup(arena, text) : NULL;
}

static void keep_answer(struct answers *answers, struct line_answer answer) {
    struct arena *arena = &answers->arena;
    if (answer.warning)
        vec_push(&answers->list, (struct line_answer){.warning = keep_text(arena, answer.warning)});
    if (!answer.count)
        return;
    struct profile_location *copies =
        arena_copy(arena, answer.locations, answer.count * sizeof *copies);
    for (size_t i = 0; i < answer.count; i++) {
        copies[i].function.name = keep_text(arena, copies[i].function.name);
        copies[i].function.short_name = keep_text(arena, copies[i].function.short_name);
        copies[i].file = keep_text(arena, copies[i].file);
    }
    vec_push(&answers->list,
             (struct line_answer){answer.code, answer.offset, copies, answer.count});
}

static void introduce(struct line_namer *namer, struct line_source *source) {
    binary_cache_keep(namer->cache, source->binary);
    source->symbolizer = symbolizer_new(source->binary);
    symbolizer_use_server(source->symbolizer, namer->server);
}

/* Called and left with the lock held. */
static void answer_question(struct line_namer *namer, struct question question) {
    struct line_source *source = question.source;
    struct line_answer answer = {source->code, question.offset};
    pthread_mutex_unlock(&namer->lock);
    if (question.introduces) {
        introduce(namer, source);
    } else {
        answer.count = symbolizer_locate(source->symbolizer, question.offset, &answer.locations);
        binary_cache_note_sources(namer->cache, source->binary, answer.locations, answer.count);
    }
    pthread_mutex_lock(&namer->lock);
    keep_answer(&namer->answers, answer);
    for (const char *warning; (warning = symbolizer_take_warning(source->symbolizer));)
        keep_answer(&namer->answers, (struct line_answer){.warning = warning});
}

static void *run(void *argument) {
    struct line_namer *namer = argument;
    pthread_mutex_lock(&namer->lock);
    while (!namer->ending) {
        if (namer->answered < namer->questions.count && !namer->given_up) {
            answer_question(namer, namer->questions.items[namer->answered++]);
            continue;
        }
        namer->questions.count = namer->answered = 0;
        namer->busy = false;
        pthread_cond_broadcast(&namer->changed);
        pthread_cond_wait(&namer->changed, &namer->lock);
    }
    pthread_mutex_unlock(&namer->lock);
    return NULL;
}

struct line_namer *line_namer_new(void) {
    struct line_namer *namer = xcalloc(1, sizeof *namer);
    namer->server = debug_server_new();
    namer->cache = binary_cache_new();
    pthread_mutex_init(&namer->lock, NULL);
    pthread_cond_init(&namer->changed, NULL);
    return namer;
}

static void answers_free(struct answers *answers) {
    vec_free(&answers->list);
    arena_free(&answers->arena);
}

void line_namer_free(struct line_namer *namer) {
    if (!namer)
        return;
    pthread_mutex_lock(&namer->lock);
    namer->ending = true;
    pthread_cond_broadcast(&namer->changed);
    pthread_mutex_unlock(&namer->lock);
    if (namer->started)
        pthread_join(namer->thread, NULL);
    debug_server_free(namer->server);
    binary_cache_free(namer->cache);
    answers_free(&namer->answers);
    vec_free(&namer->questions);
    vec_free(&namer->unsent);
    pthread_cond_destroy(&namer->changed);
    pthread_mutex_destroy(&namer->lock);
    free(namer);
}

bool line_namer_has_server(const struct line_namer *namer) {
    return namer->server;
}

struct line_source *line_namer_add(struct line_namer *namer, struct code *code,
                                   const struct binary *binary) {
    struct line_source *source = xmemdup(&(struct line_source){code, binary}, sizeof *source);
    vec_push(&namer->unsent, (struct question){source, .introduces = true});
    return source;
}

void line_source_free(struct line_source *source) {
    if (source)
        symbolizer_free(source->symbolizer);
    free(source);
}

void line_namer_ask(struct line_namer *namer, struct line_source *source, uint64_t offset) {
    vec_push(&namer->unsent, (struct question){source, offset});
}

/* Without a thread there are no lines, and all else goes on. */
static void send_questions(struct line_namer *namer) {
    if (!namer->started && !namer->given_up) {
        namer->started = pthread_create(&namer->thread, NULL, run, namer) == 0;
        namer->given_up = !namer->started;
    }
    if (namer->started) {
        vec_each (question, &namer->unsent)
            vec_push(&namer->questions, *question);
        namer->busy = true;
        pthread_cond_broadcast(&namer->changed);
    }
    namer->unsent.count = 0;
}

bool line_namer_collect(struct line_namer *namer, bool wait, line_answer_visitor *visit,
                        void *context) {
    pthread_mutex_lock(&namer->lock);
    if (namer->unsent.count)
        send_questions(namer);
    while (wait && namer->busy)
        pthread_cond_wait(&namer->changed, &namer->lock);
    struct answers answers = namer->answers;
    namer->answers = (struct answers){0};
    bool idle = !namer->busy;
    pthread_mutex_unlock(&namer->lock);
    vec_each (answer, &answers.list)
        visit(context, answer);
    answers_free(&answers);
    return idle;
}

void line_namer_give_up(struct line_namer *namer) {
    pthread_mutex_lock(&namer->lock);
    namer->given_up = true;
    pthread_mutex_unlock(&namer->lock);
    debug_server_cancel(namer->server);
}
