#include "event/births.h"

#include "event/event.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { DATA_PAGES = 16 };

/* Of a fork or an exit. */
struct task_record {
    struct perf_event_header header;
    uint32_t pid, parent_pid, tid, parent_tid;
    uint64_t time;
};

struct births {
    int poller;
    size_t mapped_size;
    VEC(struct perf_event_mmap_page *) rings; /* one for each CPU, as inherited events need */
    int_vec fds;
};

static int open_watch(struct births *births, int tid, int cpu) {
    const struct event watch = {.attr = {.size = sizeof watch.attr,
                                         .type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_DUMMY,
                                         .exclude_kernel = 1,
                                         .task = tid != 0,
                                         .inherit = tid != 0,
                                         .watermark = 1,
                                         .wakeup_watermark = 1}};
    int fd = event_open(&watch, &watch.attr, (struct event_place){tid, cpu, -1});
    if (fd >= 0)
        vec_push(&births->fds, fd);
    return fd;
}

/* The ring belongs to an event on perch itself, so that it outlives every watched thread. */
static bool watch_cpu(struct births *births, const task_list *tasks, int cpu) {
    int owner = open_watch(births, 0, cpu);
    void *ring =
        owner < 0 ? MAP_FAILED
                  : mmap(NULL, births->mapped_size, PROT_READ | PROT_WRITE, MAP_SHARED, owner, 0);
    if (ring == MAP_FAILED)
        return false;
    vec_push(&births->rings, ring);
    vec_each (task, tasks) {
        int fd = open_watch(births, task->tid, cpu);
        if (fd < 0 ? errno != ESRCH : ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, owner) != 0)
            return false;
    }
    return epoll_ctl(births->poller, EPOLL_CTL_ADD, owner, &(struct epoll_event){EPOLLIN}) == 0;
}

struct births *births_open(const task_list *tasks, struct error *error) {
    struct births *births = xcalloc(1, sizeof *births);
    births->poller = epoll_create1(EPOLL_CLOEXEC);
    births->mapped_size = (DATA_PAGES + 1) * (size_t)sysconf(_SC_PAGESIZE);
    int_vec cpus = {0};
    cpu_list_online(&cpus);
    bool watching = births->poller >= 0;
    for (size_t i = 0; watching && i < cpus.count; i++)
        watching = watch_cpu(births, tasks, cpus.items[i]);
    if (!watching) {
        error_fill(error, errno, false, "cannot watch for new threads");
        births_close(births);
    }
    vec_free(&cpus);
    return watching ? births : NULL;
}

int births_fd(const struct births *births) {
    return births->poller;
}

static struct task_record read_record(const struct perf_event_mmap_page *ring, uint64_t position) {
    struct task_record record;
    const uint8_t *data = (const uint8_t *)ring + ring->data_offset;
    for (size_t i = 0; i < sizeof record; i++)
        ((uint8_t *)&record)[i] = data[(position + i) % ring->data_size];
    return record;
}

static void drain(struct perf_event_mmap_page *ring, birth_list *news) {
    uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
    for (uint64_t tail = ring->data_tail; tail < head;) {
        struct task_record record = read_record(ring, tail);
        bool is_end = record.header.type == PERF_RECORD_EXIT;
        if (is_end || record.header.type == PERF_RECORD_FORK)
            vec_push(news, (struct birth){(int)record.parent_tid,
                                          {(int)record.pid, (int)record.tid},
                                          is_end,
                                          record.time});
        tail += MAX_OF(record.header.size, sizeof record.header);
    }
    __atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);
}

static int by_time(const void *a, const void *b) {
    return ORDER_OF(((const struct birth *)a)->time, ((const struct birth *)b)->time);
}

void births_take(struct births *births, birth_list *news) {
    vec_each (ring, &births->rings)
        drain(*ring, news);
    vec_sort(news, by_time);
}

void births_close(struct births *births) {
    if (!births)
        return;
    vec_each (ring, &births->rings)
        munmap(*ring, births->mapped_size);
    vec_each (fd, &births->fds)
        close(*fd);
    if (births->poller >= 0)
        close(births->poller);
    vec_free(&births->rings);
    vec_free(&births->fds);
    free(births);
}
