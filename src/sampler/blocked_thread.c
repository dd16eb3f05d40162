#include "sampler/blocked_thread.h"

#include "os/clock.h"
#include "os/file.h"
#include "os/process_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { STACK_COPY_SIZE = 128 * 1024, STATE_LINE_SIZE = 256 };

/* "NUMBER ARGUMENTS... SP PC" in a system call, "-1 SP PC" if blocked elsewhere, or "running". */
static enum blocked_outcome read_position(int pid, int tid, uint64_t *sp, uint64_t *pc) {
    char path[64], line[STATE_LINE_SIZE] = "";
    snprintf(path, sizeof path, "/proc/%d/task/%d/syscall", pid, tid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : read(fd, line, sizeof line - 1);
    bool denied = size < 0 && (errno == EPERM || errno == EACCES);
    if (fd >= 0)
        close(fd);
    char *last = strrchr(line, ' ');
    if (!last)
        return denied ? BLOCKED_DENIED : BLOCKED_NOT_NOW;
    *pc = strtoull(last, NULL, 16);
    *last = '\0';
    last = strrchr(line, ' ');
    *sp = last ? strtoull(last, NULL, 16) : 0;
    return *sp ? BLOCKED_READ : BLOCKED_NOT_NOW;
}

enum blocked_outcome blocked_thread_read(int pid, int tid, struct buffer *bytes,
                                         struct raw_event *event) {
    uint64_t since = clock_monotonic(), sp = 0, pc = 0;
    enum blocked_outcome outcome = read_position(pid, tid, &sp, &pc);
    if (outcome != BLOCKED_READ)
        return outcome;
    vec_reserve(bytes, (size_t)STACK_COPY_SIZE);
    bytes->count = process_memory_read(tid, sp, bytes->items, STACK_COPY_SIZE);
    *event =
        (struct raw_event){RAW_WAIT_STACK, (uint32_t)pid, (uint32_t)tid, NO_CPU, clock_monotonic()};
    struct raw_sample *sample = &event->sample;
    sample->state = STATE_WAITING;
    sample->mode = MODE_SYSTEM;
    sample->read_since = since;
    sample->stack =
        (struct stack_copy){bytes->items, sp, bytes->count,
                            bytes->count ? TRUNCATION_STACK_LIMIT : TRUNCATION_NO_STACK};
    /* The recorder corrects this for a 32-bit program. */
    sample->registers = (struct registers){.arch = ARCH_HOST, .pc = pc};
    registers_set(&sample->registers, machine_for(ARCH_HOST)->sp, sp);
    return BLOCKED_READ;
}
