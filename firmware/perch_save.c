/* Writes the table as frames, in binary or as text. */
#include "perch_port.h"

enum {
    MARK_SIZE = sizeof PERCH_TEXT_MARK - 1,
    LINE_SIZE = MARK_SIZE + (PERCH_PAYLOAD_WORDS + 2) * 8 + 2,
    PLACE_WORDS = offsetof(struct perch_place, next) / 4,
};

struct line {
    bool is_text;
    uint32_t crc, size;
    uint8_t bytes[LINE_SIZE];
};

/* Every supported target is little-endian, as the format is. */
static void put_words(struct line *line, const void *words, uint32_t count) {
    const uint8_t *bytes = words;
    for (uint32_t i = 0; i < count * 4; i++) {
        uint8_t byte = bytes[i];
        line->crc ^= byte;
        for (unsigned bit = 0; bit < 8; bit++)
            line->crc = line->crc >> 1 ^ (line->crc & 1 ? 0xedb88320 : 0);
        if (line->is_text) {
            line->bytes[line->size++] = "0123456789abcdef"[byte >> 4];
            byte = "0123456789abcdef"[byte & 15];
        }
        line->bytes[line->size++] = byte;
    }
}

static __attribute__((noinline)) void put_text(struct line *line, const char *text) {
    while (*text)
        line->bytes[line->size++] = (uint8_t)*text++;
}

void perch_write_frame(struct perch_rtos *profiler, enum perch_frame type, const void *payload,
                       uint32_t words) {
    const struct perch_rtos_config *config = profiler->config;
    struct line line;
    line.is_text = config->flags & PERCH_TEXT;
    line.crc = UINT32_MAX;
    line.size = 0;
    put_text(&line, line.is_text ? PERCH_TEXT_MARK : PERCH_BINARY_MARK);
    uint32_t word = type | words << PERCH_WORDS_SHIFT |
                    PERCH_CAPTURE_VERSION << PERCH_VERSION_SHIFT |
                    (uint32_t)profiler->sequence++ << PERCH_SEQUENCE_SHIFT;
    put_words(&line, &word, 1);
    put_words(&line, payload, words);
    word = ~line.crc;
    put_words(&line, &word, 1);
    if (line.is_text)
        put_text(&line, "\r\n");
    config->write(config->context, line.bytes, line.size);
}

static void write_run(struct perch_rtos *profiler, uint32_t flags) {
    const uint32_t *taken = profiler->taken;
    uint32_t run[] = {
        perch_port_arch | flags,
        profiler->config->period_ns,
        taken[PERCH_STATE_RUNNING] + taken[PERCH_STATE_RUNNING_REAL],
        taken[PERCH_STATE_RUNNING_REAL] + taken[PERCH_STATE_RUNNABLE] + taken[PERCH_STATE_WAITING],
        profiler->dropped,
    };
    perch_write_frame(profiler, PERCH_FRAME_RUN, run, sizeof run / 4);
}

static void write_image(struct perch_rtos *profiler) {
    uint32_t image[] = {perch_address(profiler->config->code_start),
                        perch_address(profiler->config->code_end), profiler->code_hash,
                        (uint32_t)(uintptr_t)perch_rtos_open};
    perch_write_frame(profiler, PERCH_FRAME_IMAGE, image, sizeof image / 4);
}

static void write_tasks(struct perch_rtos *profiler) {
    for (uint32_t id = 1; id < PERCH_TASK_LIMIT; id++) {
        struct {
            uint32_t id;
            struct perch_task task;
        } frame;
        perch_clear(&frame, sizeof frame);
        frame.id = id;
        if (perch_port_describe_task(id, &frame.task))
            perch_write_frame(profiler, PERCH_FRAME_TASK, &frame, sizeof frame / 4);
    }
}

static void move_places_out(struct perch_rtos *profiler) {
    for (uint32_t index = profiler->buckets; index < profiler->next; index += PERCH_PLACE_STEP)
        perch_write_frame(profiler, PERCH_FRAME_PLACES, &profiler->table[index], PLACE_WORDS);
    profiler->next = profiler->buckets;
    perch_clear(profiler->table, profiler->buckets * sizeof *profiler->table);
}

/* The run and the image are described at both ends, so that either end may be lost. */
void perch_rtos_save(struct perch_rtos *profiler) {
    if (!profiler->config)
        return;
    profiler->saving = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    write_run(profiler, profiler->has_saved ? 0 : PERCH_RUN_BEGINS);
    profiler->has_saved = true;
    write_image(profiler);
    write_tasks(profiler);
    move_places_out(profiler);
    if (profiler->callers)
        profiler->callers->save(profiler);
    write_image(profiler);
    write_run(profiler, PERCH_SAVE_ENDS);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    profiler->saving = false;
}
