#include "event/event.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_attr(const struct perf_event_attr *attr, struct event_place place) {
    struct perf_event_attr copy = *attr; /* the kernel may write its own size there */
    return (int)syscall(SYS_perf_event_open, &copy, place.pid, place.cpu, place.group_fd,
                        place.flags | PERF_FLAG_FD_CLOEXEC);
}

int event_open(const struct event *event, const struct perf_event_attr *attr,
               struct event_place place) {
    struct perf_event_attr tried = *attr;
    if (event->probe)
        tried.inherit = tried.inherit_stat = tried.inherit_thread = 0;
    int fd = open_attr(&tried, place);
    while (fd < 0 && event->most_precise && tried.precise_ip && event_is_unsupported(errno)) {
        tried.precise_ip--;
        fd = open_attr(&tried, place);
    }
    if (fd >= 0 && event->filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, event->filter) != 0) {
        close(fd);
        errno = EBADMSG; /* the kernel's EINVAL would read as a missing event */
        return -1;
    }
    return fd;
}

int event_try(const struct event *event) {
    struct perf_event_attr attr = event->attr;
    attr.disabled = 1;
    struct event_place place = {.cpu = -1, .group_fd = -1};
    if (event->whole_cpus)
        place = (struct event_place){.pid = -1, .cpu = event->cpus.items[0], .group_fd = -1};
    int fd = event_open(event, &attr, place);
    if (fd < 0)
        return errno;
    close(fd);
    return 0;
}

bool event_is_unsupported(int errnum) {
    return errnum == ENOENT || errnum == EOPNOTSUPP || errnum == ENODEV || errnum == ENXIO ||
           errnum == EINVAL;
}

static bool is_missing_cycles(const struct event *event) {
    if (event->attr.type != PERF_TYPE_HARDWARE || event->attr.config != PERF_COUNT_HW_CPU_CYCLES)
        return false;
    /* Some PMUs count but cannot interrupt, so the trial has a period. */
    struct event trial = {.attr = {.size = sizeof trial.attr,
                                   .sample_period = 1000000,
                                   .exclude_kernel = 1,
                                   .exclude_hv = 1}};
    return event_try(&trial) != 0;
}

static void become_cpu_clock(struct event *event) {
    struct perf_event_attr *attr = &event->attr;
    attr->type = PERF_TYPE_SOFTWARE;
    attr->config = PERF_COUNT_SW_CPU_CLOCK;
    attr->precise_ip = 0;
    event->counts_time = true;
    event->generic = (struct event_code){true, attr->type, attr->config};
    free(event->name);
    bool one_mode = attr->exclude_kernel != attr->exclude_user;
    event->name = xasprintf("cpu-clock%s", !one_mode ? "" : attr->exclude_kernel ? ":u" : ":k");
}

char *event_list_replace_missing_cycles(event_list *events) {
    bool replaced = false;
    vec_each (event, events) {
        if (is_missing_cycles(event)) {
            become_cpu_clock(event);
            replaced = true;
        }
    }
    return replaced ? xstrdup("no hardware counter can sample cycles here, so cpu-clock stands in")
                    : NULL;
}
