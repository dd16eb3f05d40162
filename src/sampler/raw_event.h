/* What samplers tell the recorder. They never unwind and never name. */
#ifndef PERCH_SAMPLER_RAW_EVENT_H
#define PERCH_SAMPLER_RAW_EVENT_H

#include "base/vec.h"
#include "unwind/walk.h"

enum raw_kind {
    RAW_SAMPLE,
    RAW_MAP,
    RAW_FORK,       /* of a process, or of a thread if the parent has the same pid */
    RAW_EXEC,       /* the address space begins afresh, and the other threads are gone */
    RAW_RENAME,     /* also introduces a thread that was there before recording began */
    RAW_EXIT,       /* of one thread */
    RAW_SWITCH,     /* the thread is in `state` from now on */
    RAW_WAKEUP,     /* if the thread was waiting, it is runnable from now on */
    RAW_WAIT_STACK, /* where a thread that is off the CPU stands */
    RAW_PAUSE,      /* sampling stops for now: every wait ends here */
    RAW_RESCAN,     /* mappings may have been missed: read them again, for `pid` or (0) for all */
    RAW_TALLY,
    RAW_NOTE,
};

struct address_chain {
    const uint64_t *addresses; /* leaf first */
    size_t count;
};

struct raw_sample {
    uint32_t event;
    enum thread_state state;
    enum cpu_mode mode;
    uint64_t weight; /* for a RAW_WAIT_STACK that was polled, the time since the look before */
    bool exact;
    /* For RAW_WAIT_STACK read from outside: when reading began. It holds only if the thread has
     * been waiting since. 0 for one taken at the switch itself. */
    uint64_t read_since;
    /* Or the time of the RAW_WAIT_STACK whose cut stack it replaces, if that wait still goes on. */
    uint64_t completes;
    struct registers registers; /* of user code; `arch` is ARCH_UNKNOWN if the thread has none */
    struct stack_copy stack;
    /* If `stack` is a signal stack, the one that the handler interrupted; often none. */
    struct stack_copy interrupted_stack;
    struct address_chain kernel_chain;
    struct address_chain user_chain; /* by frame pointers; the stack, if there is no copy of it */
    const uint8_t *payload;
    size_t payload_size;
};

enum { RAW_BUILD_ID_LIMIT = 20 };

/* Executable memory. The file is known by its build ID if there is one, else by its inode, else
 * (both zero) by its path alone. */
struct raw_map {
    uint64_t start, size, file_offset;
    const char *path; /* as /proc/PID/maps spells it; "" for anonymous memory */
    const char *name; /* a literal, for a file whose path does not name it; or NULL */
    uint64_t inode;
    uint64_t device; /* only tells files apart: on layered file systems, stat gives another */
    uint8_t build_id[RAW_BUILD_ID_LIMIT], build_id_size;
    bool in_kernel; /* a module, or the kernel itself: `pid` means nothing */
    bool is_driver; /* in the kernel, and named from the PE file at `path` */
    bool foreign;   /* this machine's file at that path, or kernel symbols there, are other code */
};

struct raw_event {
    enum raw_kind kind;
    uint32_t pid, tid;
    int32_t cpu; /* or NO_CPU */
    uint64_t time;
    bool was_running; /* a RAW_EXEC or RAW_MAP that only tells what was there before */
    union {
        struct raw_sample sample; /* RAW_SAMPLE, RAW_WAIT_STACK */
        struct raw_map map;
        struct {
            uint32_t pid, tid;
        } parent;                /* RAW_FORK */
        const char *text;        /* RAW_EXEC and RAW_RENAME: the name; RAW_NOTE */
        enum thread_state state; /* RAW_SWITCH */
        struct {
            uint32_t event;
            enum tally kind;
            uint64_t amount; /* adds to the earlier ones */
        } tally;
    };
};

/* Takes events in any order of time. What they point to need last only for the call. */
struct raw_sink {
    void (*take)(struct raw_sink *sink, const struct raw_event *event);
    /* Drops what a sampler emitted before it failed to attach. */
    void (*forget)(struct raw_sink *sink);
};

/* The memory that a copy of the event and of all that it points to takes. */
size_t raw_event_size(const struct raw_event *event);
/* `copy` has that much room. */
void raw_event_copy(struct raw_event *copy, const struct raw_event *event);

static inline void raw_emit(struct raw_sink *sink, const struct raw_event *event) {
    sink->take(sink, event);
}

static inline void raw_emit_tally(struct raw_sink *sink, uint32_t event, enum tally kind,
                                  uint64_t amount) {
    if (amount)
        raw_emit(sink, &(struct raw_event){.kind = RAW_TALLY, .tally = {event, kind, amount}});
}

/* A line for the user, now and in the recording. */
static inline void raw_emit_note(struct raw_sink *sink, const char *text) {
    raw_emit(sink, &(struct raw_event){.kind = RAW_NOTE, .text = text});
}

PRINTF_LIKE(2, 3) void raw_emit_notef(struct raw_sink *sink, const char *format, ...);

/* Copies of events on their way from a sampler's own thread to the one that may emit them. A zeroed
 * batch is empty. The caller does the locking. */
struct raw_batch {
    VEC(struct raw_event *) events;
    size_t size;
    uint64_t lost;
};

/* A full batch drops samples, and nothing else. */
void raw_batch_add(struct raw_batch *batch, const struct raw_event *event);
/* Emits the events and the count of those dropped, and frees them. */
void raw_batch_emit(struct raw_batch *batch, struct raw_sink *sink);
void raw_batch_free(struct raw_batch *batch);

#endif
