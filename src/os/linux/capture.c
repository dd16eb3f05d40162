#include "os/capture.h"

#include "base/units.h"
#include "os/wakeup.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#define KEPT_SIZE (256 * KIB)
#define PIPE_SIZE (64 * KIB)

enum { STREAM_COUNT = 3 };

struct capture {
    int saved[STREAM_COUNT]; /* perch's own streams, or -1 */
    int pipe, stop;
    pthread_t thread;
    bool reading;

    pthread_mutex_t lock;
    struct buffer kept;
    uint64_t dropped;
};

static void divert(struct capture *capture, int stream, int to) {
    if (isatty(stream) && (capture->saved[stream] = fcntl(stream, F_DUPFD_CLOEXEC, 0)) >= 0)
        dup2(to, stream);
}

static void restore(struct capture *capture) {
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        if (capture->saved[stream] < 0)
            continue;
        dup2(capture->saved[stream], stream);
        close(capture->saved[stream]);
        capture->saved[stream] = -1;
    }
}

struct capture *capture_open(struct error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        error_fill(error, errno, false, "cannot make a pipe for the command's output");
        return NULL;
    }
    struct capture *capture = xcalloc(1, sizeof *capture);
    *capture = (struct capture){{-1, -1, -1}, .pipe = ends[0], .stop = -1};
    pthread_mutex_init(&capture->lock, NULL);
    fcntl(capture->pipe, F_SETFL, O_NONBLOCK);
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (nothing >= 0) {
        divert(capture, STDIN_FILENO, nothing);
        close(nothing);
    }
    divert(capture, STDOUT_FILENO, ends[1]);
    divert(capture, STDERR_FILENO, ends[1]);
    close(ends[1]);
    return capture;
}

/* What is kept begins with a whole line, where there are lines. */
static void drop_oldest(struct capture *capture) {
    struct buffer *kept = &capture->kept;
    size_t excess = kept->count - KEPT_SIZE;
    const uint8_t *newline = memchr(kept->items + excess, '\n', KEPT_SIZE / 2);
    size_t length = newline ? (size_t)(newline - kept->items) + 1 : excess;
    vec_remove(kept, 0, length);
    capture->dropped += length;
}

/* False once every writer has gone. */
static bool read_some(struct capture *capture) {
    struct buffer *kept = &capture->kept;
    pthread_mutex_lock(&capture->lock);
    if (kept->count > 2 * KEPT_SIZE)
        drop_oldest(capture);
    vec_reserve(kept, kept->count + PIPE_SIZE);
    ssize_t size = read(capture->pipe, kept->items + kept->count, PIPE_SIZE);
    kept->count += size > 0 ? (size_t)size : 0;
    pthread_mutex_unlock(&capture->lock);
    return size != 0;
}

static void *read_all(void *argument) {
    struct capture *capture = argument;
    for (bool over = false; !over;) {
        over = wakeup_wait(capture->stop, capture->pipe);
        over |= !read_some(capture);
    }
    return NULL;
}

bool capture_start(struct capture *capture, struct error *error) {
    restore(capture);
    if ((capture->stop = wakeup_open(error)) < 0)
        return false;
    int errnum = pthread_create(&capture->thread, NULL, read_all, capture);
    capture->reading = !errnum;
    return !errnum || error_system(error, errnum, "cannot start a thread");
}

void capture_stop(struct capture *capture) {
    restore(capture);
    if (!capture->reading)
        return;
    wakeup_set(capture->stop);
    pthread_join(capture->thread, NULL);
    capture->reading = false;
}

uint64_t capture_copy(struct capture *capture, struct buffer *out) {
    pthread_mutex_lock(&capture->lock);
    if (capture->kept.count)
        buffer_append(out, capture->kept.items, capture->kept.count);
    uint64_t dropped = capture->dropped;
    pthread_mutex_unlock(&capture->lock);
    return dropped;
}

void capture_free(struct capture *capture) {
    if (!capture)
        return;
    capture_stop(capture);
    wakeup_close(capture->stop);
    close(capture->pipe);
    pthread_mutex_destroy(&capture->lock);
    vec_free(&capture->kept);
    free(capture);
}
