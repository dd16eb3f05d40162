#include "import/capture/capture.h"

enum { PLACE_WORDS = 3, SNAPSHOT_WORDS = 7, RECENT_FRAMES = 64 };

/* Frames go into `run`, from one opening of the profiler, and whole runs into `capture`. */
struct reading {
    struct capture *capture, run;
    uint16_t next_sequence;
    bool in_snapshot;
    uint32_t recent[RECENT_FRAMES]; /* checksums by sequence number, to tell echoes */
    unsigned later_version;
};

static bool differ(uint32_t a, uint32_t b) {
    return a && b && a != b;
}

static bool is_other_setup(const struct capture_setup *a, const struct capture_setup *b) {
    return differ(a->period, b->period) || differ(a->code_hash, b->code_hash) ||
           differ(a->code_end, b->code_end) || differ(a->anchor, b->anchor);
}

static void add_run(struct capture *capture, const struct capture *run) {
    if (run->setup.period)
        capture->setup = run->setup;
    for (size_t i = 0; i < CAPTURE_TASK_COUNT; i++)
        if (run->tasks[i].entry || *run->tasks[i].name)
            capture->tasks[i] = run->tasks[i];
    vec_each (place, &run->places) {
        vec_push(&capture->places, *place);
        vec_last(&capture->places).first_word += capture->words.count;
    }
    vec_each (word, &run->words)
        vec_push(&capture->words, *word);
    for (size_t i = 0; i < CAPTURE_TIME_COUNT; i++)
        capture->taken[i] += run->taken[i];
    capture->dropped += run->dropped;
    capture->frames += run->frames;
    capture->missing_frames += run->missing_frames;
    capture->is_cut |= run->is_cut;
    capture->runs++;
}

static void end_run(struct reading *reading) {
    struct capture *capture = reading->capture;
    if (is_other_setup(&capture->setup, &reading->run.setup)) {
        uint64_t other_runs = capture->other_runs + capture->runs;
        capture_release(capture);
        capture->other_runs = other_runs;
    }
    if (reading->run.frames)
        add_run(capture, &reading->run);
    capture_release(&reading->run);
    reading->next_sequence = 0;
    reading->in_snapshot = false;
    memset(reading->recent, 0, sizeof reading->recent);
}

/* The target's counters have 32 bits, and only go up. */
static void advance(uint64_t *total, uint32_t low_bits) {
    *total += (uint32_t)(low_bits - (uint32_t)*total);
}

static void read_run(struct capture *run, const uint32_t *words) {
    run->setup.arch = words[0] & 0xff;
    run->setup.period = words[1];
    run->is_cut = !(words[0] & PERCH_SAVE_ENDS);
    advance(&run->taken[CAPTURE_CPU], words[2]);
    advance(&run->taken[CAPTURE_REAL], words[3]);
    advance(&run->dropped, words[4]);
}

static void read_image(struct capture_setup *setup, const uint32_t *words) {
    setup->code_start = words[0];
    setup->code_end = words[1];
    setup->code_hash = words[2];
    setup->anchor = words[3];
}

static void read_task(struct capture *run, const uint32_t *words) {
    if (words[0] >= CAPTURE_TASK_COUNT)
        return;
    struct capture_task *task = &run->tasks[words[0]];
    task->entry = words[1];
    memcpy(task->name, &words[2], sizeof task->name - 1);
}

static struct capture_place place_of(const uint32_t *words) {
    return (struct capture_place){
        .task = words[0] & 0xff,
        .mode = (enum perch_mode)(words[0] >> PERCH_MODE_SHIFT & 3),
        .state = (enum perch_state)(words[0] >> PERCH_STATE_SHIFT & 3),
        .count = words[0] >> PERCH_COUNT_SHIFT,
        .pc = words[1],
        .caller = words[2],
    };
}

static void read_snapshot(struct capture *run, const uint32_t *words) {
    struct capture_place place = place_of(words);
    place.frame_pc = words[3];
    place.link = words[4];
    place.sp = words[5];
    place.fp = words[6];
    place.first_word = run->words.count;
    vec_push(&run->places, place);
}

static void read_stack(struct capture *run, const struct capture_frame *frame) {
    for (size_t i = 0; i < frame->count; i++)
        vec_push(&run->words, frame->words[i]);
    vec_last(&run->places).word_count += frame->count;
}

static void read_payload(struct reading *reading, const struct capture_frame *frame) {
    struct capture *run = &reading->run;
    reading->in_snapshot &= frame->type == PERCH_FRAME_STACK;
    run->is_cut = true;
    if (reading->in_snapshot) {
        read_stack(run, frame);
    } else if (frame->type == PERCH_FRAME_SNAPSHOT && frame->count >= SNAPSHOT_WORDS) {
        read_snapshot(run, frame->words);
        reading->in_snapshot = true;
    } else if (frame->type == PERCH_FRAME_PLACES) {
        for (size_t i = 0; i + PLACE_WORDS <= frame->count; i += PLACE_WORDS)
            vec_push(&run->places, place_of(frame->words + i));
    } else if (frame->type == PERCH_FRAME_RUN) {
        read_run(run, frame->words);
    } else if (frame->type == PERCH_FRAME_IMAGE) {
        read_image(&run->setup, frame->words);
    } else if (frame->type == PERCH_FRAME_TASK) {
        read_task(run, frame->words);
    }
}

/* A run that is over may be followed by its twin: an emulator repeats itself exactly. */
static bool is_echo(const struct reading *reading, const struct capture_frame *frame) {
    bool is_latest = (uint16_t)(frame->sequence + 1) == reading->next_sequence;
    return reading->recent[frame->sequence % RECENT_FRAMES] == frame->checksum &&
           (is_latest || (reading->run.is_cut && frame->sequence));
}

/* Numbers that go back are those of a run whose first frame was lost. */
static bool begins_run(const struct reading *reading, const struct capture_frame *frame) {
    return (frame->type == PERCH_FRAME_RUN && frame->words[0] & PERCH_RUN_BEGINS) ||
           (frame->sequence < reading->next_sequence &&
            reading->next_sequence - frame->sequence <= INT16_MAX);
}

static void read_frame(void *context, const struct capture_frame *frame) {
    struct reading *reading = context;
    if (frame->version > PERCH_CAPTURE_VERSION) {
        reading->later_version = frame->version;
        return;
    }
    if (is_echo(reading, frame))
        return;
    if (begins_run(reading, frame))
        end_run(reading);
    uint16_t missing = (uint16_t)(frame->sequence - reading->next_sequence);
    if (missing && reading->in_snapshot) {
        vec_last(&reading->run.places).is_cut = true;
        reading->in_snapshot = false;
    }
    reading->run.missing_frames += missing;
    reading->run.frames++;
    reading->next_sequence = (uint16_t)(frame->sequence + 1);
    reading->recent[frame->sequence % RECENT_FRAMES] = frame->checksum;
    read_payload(reading, frame);
}

bool capture_read(FILE *input, struct capture *capture, struct error *error) {
    struct reading reading = {capture};
    bool was_read = capture_frames_visit(input, read_frame, &reading, error);
    end_run(&reading);
    if (!was_read)
        return false;
    if (reading.later_version)
        return error_set(error, "the capture has format version %u, which needs a later perch",
                         reading.later_version);
    if (!capture->frames)
        return error_set(error, "no frame of a firmware capture is in it");
    return capture->setup.period ||
           error_set(error, "both ends of the capture are lost, and with them its sampling period");
}

void capture_release(struct capture *capture) {
    vec_free(&capture->places);
    vec_free(&capture->words);
    *capture = (struct capture){0};
}

enum arch capture_arch(const struct capture *capture) {
    return capture->setup.arch == PERCH_ARCH_THUMB ? ARCH_THUMB
           : capture->setup.arch == PERCH_ARCH_X86 ? ARCH_I386
                                                   : ARCH_UNKNOWN;
}
