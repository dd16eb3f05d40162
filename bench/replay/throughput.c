#include "throughput.h"

#include "os/clock.h"
#include "os/priority.h"
#include "recorder/pipeline.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <time.h>

#define LENGTH (2 * SECOND)

enum { PROCESSES = 128, FIRST_PID = 1000 };

struct feed {
    const struct capture *capture;
    struct raw_queue *queue;
    struct pipeline *pipeline;
    uint64_t time; /* of the last event */
};

static uint64_t cpu_time(void) {
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (uint64_t)used.tv_sec * SECOND + (uint64_t)used.tv_nsec;
}

static void emit(struct raw_sink *sink, struct raw_event event, uint64_t process, uint64_t time) {
    event.pid = event.tid = FIRST_PID + (uint32_t)process;
    event.cpu = (int32_t)process;
    event.time = time;
    raw_emit(sink, &event);
}

static void warm_up(const struct capture *capture, struct raw_sink *sink, uint64_t time) {
    for (uint64_t process = 0; process < PROCESSES; process++) {
        emit(sink, (struct raw_event){.kind = RAW_EXEC, .text = "replayed"}, process, time);
        vec_each (event, &capture->mappings)
            emit(sink, **event, process, time);
    }
    vec_each (event, &capture->samples)
        emit(sink, **event, 0, time);
}

static void offer_batch(struct feed *feed, uint64_t round) {
    const event_vec *samples = &feed->capture->samples;
    for (uint64_t process = 0; process < PROCESSES; process++) {
        size_t index = (round + process * samples->count / PROCESSES) % samples->count;
        emit(raw_queue_sink(feed->queue), *samples->items[index], process, ++feed->time);
    }
    raw_queue_publish(feed->queue, feed->time);
}

/* One sample of each process at a time, until the clock has been caught up with. */
static uint64_t offer(struct feed *feed, uint64_t rate) {
    uint64_t start = clock_monotonic(), rounds = 0;
    for (uint64_t now; (now = clock_monotonic()) - start < LENGTH;) {
        feed->time = MAX_OF(feed->time, now);
        if (rounds * PROCESSES * SECOND <= (now - start) * rate)
            offer_batch(feed, rounds++);
        else
            poll(NULL, 0, 1);
    }
    return rounds * PROCESSES;
}

static bool carry_out(struct feed *feed, enum pipeline_order order, struct error *error) {
    pipeline_order(feed->pipeline, order, ++feed->time, NULL);
    while (pipeline_is_busy(feed->pipeline))
        poll(&(struct pollfd){pipeline_fd(feed->pipeline), POLLIN}, 1, -1);
    return !pipeline_has_failed(feed->pipeline, error);
}

static bool feed_recorder(struct feed *feed, uint64_t rate, const char *path, struct error *error) {
    thread_prefer_prompt_wakeups(); /* as the draining thread does */
    uint64_t start = clock_monotonic(), cpu_start = cpu_time();
    uint64_t offered = offer(feed, rate);
    bool flushed = carry_out(feed, PIPELINE_FLUSH, error);
    printf("offer %s %zu %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", path, feed->capture->samples.count,
           offered, clock_monotonic() - start, cpu_time() - cpu_start);
    return carry_out(feed, PIPELINE_FINISH, error) && flushed;
}

bool offer_samples(const struct capture *capture, uint64_t rate, const char *path,
                   struct error *error) {
    FILE *file = fopen(path, "wb");
    if (!file)
        return error_system(error, errno, "cannot write %s", path);
    uint64_t period = capture->samples.items[0]->sample.weight;
    struct profile_event event = {"cpu-clock", UNIT_NANOSECONDS, 0, period, SECOND / period};
    struct recorder_options options = {&event, 1, .kallsyms = "/proc/kallsyms", .lines = true};
    /* A small queue makes sure that a flood overflows it. */
    size_t limit = pipeline_queue_limit(rate > PROCESSES * 1000 ? 1 : PROCESSES);
    struct feed feed = {capture, raw_queue_new(limit), .time = clock_monotonic()};
    struct recorder *recorder = recorder_new(&options, file, feed.time, 0);
    warm_up(capture, recorder_sink(recorder), feed.time);
    bool done = recorder_flush(recorder, feed.time, error) &&
                (feed.pipeline = pipeline_start(feed.queue, recorder, error)) &&
                feed_recorder(&feed, rate, path, error);
    pipeline_free(feed.pipeline);
    recorder_free(recorder);
    raw_queue_free(feed.queue);
    return fclose(file) == 0 && done;
}
