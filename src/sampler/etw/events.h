/* The events of the Windows kernel's logger that perch uses, from their payloads. The layouts are
 * those of the MOF classes named here, on 64-bit Windows 8 and later. */
#ifndef PERCH_SAMPLER_ETW_EVENTS_H
#define PERCH_SAMPLER_ETW_EVENTS_H

#include "base/buffer.h"
#include "base/cursor.h"
#include "object/pe/headers.h"

struct etw_guid {
    uint32_t first;
    uint16_t second, third;
    uint8_t rest[8];
};

/* What matters of an EVENT_RECORD. */
struct etw_record {
    struct etw_guid provider;
    uint8_t type, version;
    uint16_t cpu;
    uint64_t ticks; /* of the performance counter */
    struct cursor payload;
};

enum etw_kind {
    ETW_OTHER,
    ETW_MALFORMED,
    ETW_SAMPLE,   /* SampledProfile */
    ETW_INTERVAL, /* the time between samples, which any administrator's tool may change */
    ETW_STACK,    /* StackWalk_Event */
    ETW_PROCESS,  /* Process_TypeGroup1 */
    ETW_THREAD,   /* Thread_TypeGroup1 */
    ETW_THREAD_NAME,
    ETW_IMAGE, /* Image_Load */
    ETW_LOSS,  /* RT_LostEvent */
};

enum etw_change { ETW_BEGINS, ETW_WAS_THERE, ETW_ENDS };

/* Cursors are over the payload. */
struct etw_event {
    enum etw_kind kind;
    enum etw_change change; /* of a process, thread or image */
    uint32_t pid, tid;      /* a sample has no pid */
    uint32_t parent_pid;
    uint64_t address; /* a sample's pc; an image's base */
    bool in_interrupt;
    bool has_user_side; /* a thread */
    uint64_t interval;  /* in nanoseconds */
    uint64_t sample_ticks;
    struct cursor frames; /* of 8 bytes each, leaf first */
    struct pe_stamp stamp;
    struct cursor name; /* a process's is narrow; a thread's and an image's path are UTF-16 */
};

extern const struct etw_guid etw_perf_info_guid;
enum { ETW_TYPE_SAMPLE = 46 };

struct etw_event etw_event_parse(const struct etw_record *record);
/* Appends UTF-16 up to its NUL as UTF-8. */
void etw_append_wide(struct buffer *text, struct cursor wide);

static inline bool etw_is_kernel_address(uint64_t address) {
    return address >> 63;
}

#endif
