/* What the frames of a firmware capture say, put together. */
#ifndef PERCH_IMPORT_CAPTURE_CAPTURE_H
#define PERCH_IMPORT_CAPTURE_CAPTURE_H

#include "base/arch.h"
#include "base/vec.h"
#include "import/capture/frames.h"

enum { CAPTURE_TASK_COUNT = 256 };
enum capture_time { CAPTURE_CPU, CAPTURE_REAL, CAPTURE_TIME_COUNT };

/* All are 0 until a frame has told them. */
struct capture_setup {
    uint32_t arch, period;
    uint32_t code_start, code_end, code_hash;
    uint32_t anchor; /* the address of perch_rtos_open */
};

struct capture_task {
    uint32_t entry;
    char name[17];
};

struct capture_place {
    uint32_t task, count;
    enum perch_mode mode;
    enum perch_state state;
    uint32_t pc, caller;
    /* A snapshot's registers, where `sp` is not 0, and its words among the capture's. */
    uint32_t frame_pc, link, sp, fp;
    size_t first_word, word_count;
    bool is_cut; /* frames were lost after its last word */
};

struct capture {
    struct capture_setup setup;
    struct capture_task tasks[CAPTURE_TASK_COUNT];
    VEC(struct capture_place) places;
    u32_vec words;
    uint64_t taken[CAPTURE_TIME_COUNT], dropped; /* as the target counted */
    uint64_t frames, missing_frames, runs, other_runs;
    bool is_cut; /* a save has no end */
};

/* Adds up the runs of the last firmware in the file. Free `capture` also on failure. */
bool capture_read(FILE *input, struct capture *capture, struct error *error);
void capture_release(struct capture *capture);

enum arch capture_arch(const struct capture *capture);

static inline bool capture_place_counts_as(const struct capture_place *place,
                                           enum capture_time time) {
    return time == CAPTURE_CPU ? place->state <= PERCH_STATE_RUNNING_REAL
                               : place->state >= PERCH_STATE_RUNNING_REAL;
}

#endif
