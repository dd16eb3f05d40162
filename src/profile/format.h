/* The layout of a recording, shared by its writer and its reader. docs/format.md describes it.
 * Tables and columns are known by their numbers: add to the ends only. */
#ifndef PERCH_PROFILE_FORMAT_H
#define PERCH_PROFILE_FORMAT_H

#include <stdint.h>

#define FORMAT_MAGIC "\x89perch\r\n"
#define CHUNK_TYPE(a, b, c, d) ((a) | (b) << 8 | (c) << 16 | (d) << 24)

enum {
    FORMAT_VERSION = 1,
    FORMAT_MAGIC_SIZE = 8,
    FILE_HEADER_SIZE = 16,
    CHUNK_HEADER_SIZE = 16,
    CHUNK_SIZE_LIMIT = 64 << 20,
    STRING_SIZE_LIMIT = 64 << 10,
    CODE_SIZE_LIMIT = 16 << 20,
    PAYLOAD_SIZE_LIMIT = 64 << 10,
    INLINE_DEPTH_LIMIT = 256,
    PROFILE_EVENT_LIMIT = 4096,
    STACK_DEPTH_LIMIT = 70000, /* the deepest walk, with room for the kernel's frames */
};

enum chunk_type {
    CHUNK_SEGMENT = CHUNK_TYPE('S', 'E', 'G', 'M'),
    CHUNK_DICTIONARY = CHUNK_TYPE('D', 'I', 'C', 'T'),
    CHUNK_SAMPLES = CHUNK_TYPE('S', 'A', 'M', 'P'),
    CHUNK_END = CHUNK_TYPE('E', 'N', 'D', '.'),
    CHUNK_NEXT_FILE = 0, /* never stored: the header of a recording that was joined on */
};

enum table_id {
    TABLE_STRINGS,
    TABLE_PROPERTIES,
    TABLE_EVENTS,
    TABLE_TALLIES,
    TABLE_THREADS,
    TABLE_OBJECTS,
    TABLE_CODE,
    TABLE_FUNCTIONS,
    TABLE_FRAMES,
    TABLE_NAMES,
    TABLE_STACKS,
    TABLE_CLOCK,
    TABLE_SAMPLES,
    TABLE_COUNT,
};

enum { STRINGS_SIZE, STRINGS_BYTES };
enum { PROPERTIES_KEY, PROPERTIES_VALUE };
enum { EVENTS_NAME, EVENTS_UNIT, EVENTS_FLAGS, EVENTS_PERIOD, EVENTS_FREQUENCY, EVENTS_FORMAT };
enum { TALLIES_EVENT, TALLIES_KIND, TALLIES_AMOUNT };
enum { THREADS_PID, THREADS_TID, THREADS_PROCESS_START, THREADS_NAME, THREADS_PROCESS_NAME };
enum { OBJECTS_KIND, OBJECTS_ARCH, OBJECTS_NAME, OBJECTS_PATH, OBJECTS_BUILD_ID };
enum { CODE_OBJECT, CODE_START, CODE_SIZE, CODE_BYTES };
enum { FUNCTIONS_NAME, FUNCTIONS_SHORT_NAME, FUNCTIONS_START, FUNCTIONS_SIZE, FUNCTIONS_FLAGS };
enum { FRAMES_OBJECT, FRAMES_OFFSET };
enum { NAMES_FRAME, NAMES_COUNT, NAMES_FUNCTION, NAMES_FILE, NAMES_LINE };
enum { STACKS_PARENT, STACKS_FRAME };
enum { CLOCK_START, CLOCK_START_WALL, CLOCK_END };
enum {
    SAMPLES_STACK,
    SAMPLES_THREAD,
    SAMPLES_EVENT,
    SAMPLES_KIND,
    SAMPLES_CPU,
    SAMPLES_TIME,
    SAMPLES_WEIGHT,
    SAMPLES_OBSERVATIONS,
    SAMPLES_PAYLOAD_SIZE,
    SAMPLES_PAYLOAD,
    COLUMN_LIMIT,
};

/* The fields of SAMPLES_KIND. */
enum { KIND_MODE_MASK = 7, KIND_STATE_SHIFT = 3, KIND_STATE_MASK = 7, KIND_EXACT = 1 << 6 };

/* A difference as a small unsigned number: 0, -1, 1, -2... become 0, 1, 2, 3... */
static inline uint64_t zigzag_encode(uint64_t difference) {
    return difference << 1 ^ -(difference >> 63);
}

static inline uint64_t zigzag_decode(uint64_t stored) {
    return stored >> 1 ^ -(stored & 1);
}

#endif
