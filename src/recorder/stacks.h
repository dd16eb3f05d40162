/* From a raw sample to a stack in the recording: the walk of user code, and the kernel's chain. */
#ifndef PERCH_RECORDER_STACKS_H
#define PERCH_RECORDER_STACKS_H

#include "recorder/tasks.h"

/* Zeroed but for `catalog` and `modules` at first. */
struct stacks {
    struct catalog *catalog;
    struct modules *modules;
    address_space kernel_space;
    struct code *kernel, unknown;
    struct walk walk;
    VEC(struct walk_frame) kernel_frames;
};

void stacks_map_kernel(struct stacks *stacks, const struct raw_map *map);
uint32_t stacks_resolve(struct stacks *stacks, struct thread *thread,
                        const struct raw_event *event);
/* How much of its stack copy the last sample needed. */
size_t stacks_bytes_used(const struct stacks *stacks);
void stacks_free(struct stacks *stacks);

#endif
