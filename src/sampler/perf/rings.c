/* Sizes the rings of all CPUs to the rate, and to what may be locked in memory. */
#include "base/units.h"
#include "sampler/perf/state.h"

#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

#define SMALLEST_RING (128 * KIB)
/* A smaller one would wake its reader 25 times a second even at 99 Hz. */
#define QUIET_RING (2 * MIB)
#define SPARE_RING (64 * KIB) /* for the samples that BPF loses */
#define LARGEST_RING (64 * MIB)
#define ALL_RINGS_LIMIT (512 * MIB)
#define SMALLEST_TASK_RING (16 * KIB)
#define WAKE_SIZE_LIMIT (2 * MIB)

enum { RING_FILLS_PER_SECOND = 8 };

/* Each sample spends a whole record of the ring, however little of its stack was copied. */
uint64_t rings_wanted_size(const struct perf_sampler *self) {
    if (self->request->ring_size)
        return self->request->ring_size;
    if (channels_sample_every_event(self))
        return LARGEST_RING;
    uint64_t rate = 0;
    vec_each (event, &self->sampler.events) {
        bool timed = event->unit == UNIT_NANOSECONDS && event->period;
        rate += timed ? SECOND / event->period : event->frequency ? event->frequency : 4000;
    }
    return MIN_OF(MAX_OF(rate * RING_RECORD_LIMIT / RING_FILLS_PER_SECOND, QUIET_RING),
                  LARGEST_RING);
}

static size_t first_size(const struct perf_sampler *self) {
    uint64_t wanted = rings_wanted_size(self),
             size = self->request->ring_size ? SMALLEST_RING : MIB;
    while (size < wanted && size * 2 * self->rings.count <= ALL_RINGS_LIMIT)
        size *= 2;
    return size;
}

static bool open_watched(struct perf_sampler *self, struct ring *ring, int cpu, size_t size,
                         size_t wake_size) {
    return ring_open(ring, cpu, MAX_OF(size, (size_t)getpagesize()), wake_size) &&
           epoll_ctl(self->sampler.fd, EPOLL_CTL_ADD, ring->fd,
                     &(struct epoll_event){.events = EPOLLIN}) == 0;
}

static bool open_all(struct perf_sampler *self, size_t size) {
    size_t task_size = MAX_OF(size / (self->request->wall ? 8 : 32), SMALLEST_TASK_RING);
    /* A new thread has no probe until it is noticed. */
    size_t task_wake_size = self->has_probes ? 1 : MIN_OF(task_size / 4, 32 * KIB);
    if (self->hooks)
        size = MIN_OF(size, SPARE_RING);
    vec_each (rings, &self->rings) {
        if (!open_watched(self, &rings->tasks, rings->cpu, task_size, task_wake_size) ||
            (rings->sampled && !open_watched(self, &rings->samples, rings->cpu, size,
                                             MIN_OF(size / 4, WAKE_SIZE_LIMIT))))
            return false;
    }
    return true;
}

void rings_close(struct perf_sampler *self) {
    vec_each (rings, &self->rings) {
        ring_close(&rings->samples);
        ring_close(&rings->tasks);
    }
}

static void list_cpus(struct perf_sampler *self) {
    int_vec online = {0};
    cpu_list_online(&online);
    vec_each (cpu, &online)
        vec_push(&self->rings,
                 (struct cpu_rings){*cpu, cpu_list_has(&self->request->target->cpus, *cpu)});
    vec_free(&online);
}

bool rings_open(struct perf_sampler *self, struct error *error) {
    list_cpus(self);
    self->sampler.fd = epoll_create1(EPOLL_CLOEXEC);
    int errnum = self->sampler.fd < 0 ? errno : EPERM;
    for (size_t size = first_size(self);
         size >= SMALLEST_RING && (errnum == EPERM || errnum == ENOMEM); size /= 2) {
        if (open_all(self, size))
            return true;
        errnum = errno;
        rings_close(self);
    }
    if (errnum == EPERM)
        return error_set(error, "too little memory may be locked for perf rings: raise `ulimit -l` "
                                "or kernel.perf_event_mlock_kb");
    if (errnum == EMFILE)
        return error_set(error, "too few files may be open for perf rings: raise `ulimit -n`");
    return error_system(error, errnum, "cannot make perf rings");
}
