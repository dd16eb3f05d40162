/* What a profile is made of. The writer takes these structs, and the reader gives them back.
 * Recordings store the numbers of the enums: add to their ends only. No string is NULL when read;
 * when writing, NULL is "". */
#ifndef PERCH_PROFILE_MODEL_H
#define PERCH_PROFILE_MODEL_H

#include "base/arch.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum event_unit { UNIT_COUNT, UNIT_NANOSECONDS, UNIT_BYTES, UNIT_LIMIT };

enum event_flag {
    EVENT_WALL = 1 << 0,      /* real time: waits are in it */
    EVENT_USER_ONLY = 1 << 1, /* time in the kernel was not sampled, so there is no system share */
};

/* Amounts that tell how far to trust an event's samples. */
enum tally {
    TALLY_LOST,      /* samples that were taken but dropped */
    TALLY_THROTTLED, /* times that the kernel paused sampling */
    /* The whole amount on the CPU, where a counter knows it; what samples do not weigh is unseen.
     */
    TALLY_TOTAL,
    TALLY_LOST_RECORDS, /* mappings, forks and execs that were dropped */
    TALLY_COUNT,
};

struct profile_event {
    const char *name;
    enum event_unit unit;
    uint32_t flags;
    uint64_t period;    /* the weight of one ordinary sample; 0 if it tunes itself or is unknown */
    uint64_t frequency; /* the rate asked for, in Hz; 0 for a fixed period */
    const char *format; /* a tracepoint's layout, as tracefs gives it */
    uint64_t tallies[TALLY_COUNT]; /* filled in by the reader */
};

/* A thread under one name: a rename or an exec begins another. */
struct profile_thread {
    uint32_t pid, tid;
    uint64_t process_start; /* tells apart processes that had the same pid */
    const char *name;
    const char *process_name;
    uint32_t segment; /* filled in by the reader */
};

enum code_kind {
    CODE_NATIVE,
    CODE_KERNEL,
    CODE_JIT,       /* made or interpreted by a language runtime */
    CODE_UNKNOWN,   /* memory of which nothing is known */
    CODE_TRUNCATED, /* the root of a stack that is cut; its frame's offset is the reason */
    CODE_KIND_LIMIT,
};

/* A binary, or one lifetime of a piece of JIT code. */
struct profile_object {
    enum code_kind kind;
    enum arch arch;
    const char *name; /* the module that views show: "libc.so.6", "[kernel]", "[jit]" */
    const char *path;
    const char *build_id; /* in hexadecimal */
    /* Machine code that has no file, and the offset of its first byte. */
    const uint8_t *code;
    size_t code_size;
    uint64_t code_start;
};

enum function_flag {
    FUNCTION_UNNAMED = 1 << 0,     /* no symbol: the name is made of module and offset */
    FUNCTION_DOUBTFUL = 1 << 1,    /* other code may have been at its address at the time */
    FUNCTION_INTERPRETER = 1 << 2, /* a runtime's machinery between the frames of a script */
};

struct profile_function {
    const char *name;       /* in full, demangled */
    const char *short_name; /* "" if it follows from the name; set to merge a JIT's tiers */
    uint64_t start, size;   /* among its object's offsets; 0 for inlined or unknown */
    uint32_t flags;
};

struct profile_location {
    struct profile_function function;
    const char *file;
    uint32_t line; /* where the code is, or where it calls the location before it; 0 if unknown */
};

enum truncation {
    TRUNCATION_NONE,
    TRUNCATION_STACK_LIMIT,
    TRUNCATION_STACK_GAP,
    TRUNCATION_NO_UNWIND_INFO,
    TRUNCATION_BAD_FRAME,
    TRUNCATION_UNKNOWN_REGISTER,
    TRUNCATION_OTHER_STACK,
    TRUNCATION_TOO_DEEP,
    TRUNCATION_NO_STACK,
    TRUNCATION_RUNTIME,
    TRUNCATION_UNKNOWN, /* the source, or a later version, gave no reason known here */
    TRUNCATION_COUNT,
};

/* A word for scripts, and a phrase for people. */
const char *truncation_key(enum truncation reason);
const char *truncation_text(enum truncation reason);

#define TRUNCATED_NAME "[truncated]"

enum thread_state { STATE_RUNNING, STATE_RUNNABLE, STATE_WAITING, STATE_COUNT };
enum cpu_mode { MODE_USER, MODE_SYSTEM, MODE_INTERRUPT, MODE_IDLE, MODE_COUNT };

const char *thread_state_name(enum thread_state state);

enum { NO_CPU = -1 };

struct profile_sample {
    uint32_t event, thread, stack;
    enum thread_state state;
    enum cpu_mode mode;
    int32_t cpu;            /* or NO_CPU */
    uint64_t time;          /* monotonic; 0 if the source has none. For a wait, its start */
    uint64_t weight;        /* how much it stands for, in the event's unit */
    uint64_t observations;  /* how much evidence it is; at least 1 */
    bool exact;             /* measured, not sampled: it adds no sampling error */
    const uint8_t *payload; /* a tracepoint's record */
    size_t payload_size;
};

/* Keys of the properties that describe a segment. Others may be added freely. */
#define PROPERTY_SAMPLER "sampler"
#define PROPERTY_COMMAND "command"
#define PROPERTY_HOST "host"
#define PROPERTY_SYSTEM "system"
#define PROPERTY_ARCH "arch"
#define PROPERTY_CPUS "cpus"
#define PROPERTY_VERSION "perch_version"
/* "PID START PATH" for a process, where its cgroup was asked for; there may be many. */
#define PROPERTY_CGROUP "cgroup"
#define CGROUP_OF_KERNEL "kernel" /* the path of a kernel thread */
#define PROPERTY_NOTE "note"      /* a fall-back or a caveat that readers show; there may be many */

/* How notes on unseen time begin, by which readers know them. A remedy follows. */
#define NOTE_OF_UNSEEN "much CPU time went unseen: "
#define NOTE_OF_USER_ONLY "sampling user space only: "

#endif
