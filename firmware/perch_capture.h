/* The capture format, shared by the target and the host, and described in docs/firmware.md.
 * Captures must open in every later release: add frame types and trailing words, change nothing. */
#ifndef PERCH_CAPTURE_H
#define PERCH_CAPTURE_H

#define PERCH_TEXT_MARK "@perch:"
#define PERCH_BINARY_MARK "\xf5\x9c"

enum { PERCH_CAPTURE_VERSION = 1, PERCH_PAYLOAD_WORDS = 7 };

/* A frame's first word: type (8 bits), payload words (4), version (4), sequence number (16). */
enum { PERCH_WORDS_SHIFT = 8, PERCH_VERSION_SHIFT = 12, PERCH_SEQUENCE_SHIFT = 16 };

enum perch_frame {
    PERCH_FRAME_RUN = 1,
    PERCH_FRAME_IMAGE,
    PERCH_FRAME_TASK,
    PERCH_FRAME_PLACES,
    PERCH_FRAME_SNAPSHOT,
    PERCH_FRAME_STACK,
};

/* The first word of a run frame is one of these and flags. */
enum perch_arch { PERCH_ARCH_OTHER, PERCH_ARCH_THUMB, PERCH_ARCH_X86 };
enum { PERCH_RUN_BEGINS = 1 << 8, PERCH_SAVE_ENDS = 1 << 9 };

/* A place's tally: task (8 bits), mode (2), state (2), count (20). */
enum { PERCH_MODE_SHIFT = 8, PERCH_STATE_SHIFT = 10, PERCH_COUNT_SHIFT = 12 };

enum perch_mode { PERCH_MODE_USER, PERCH_MODE_SYSTEM, PERCH_MODE_INTERRUPT, PERCH_MODE_IDLE };

enum perch_state {
    PERCH_STATE_RUNNING,      /* counts as CPU time */
    PERCH_STATE_RUNNING_REAL, /* counts as both; the states below as real time */
    PERCH_STATE_RUNNABLE,
    PERCH_STATE_WAITING,
};

#endif
