#include "os/wakeup.h"

#include "os/clock.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

int wakeup_open(struct error *error) {
    int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (fd < 0)
        error_fill(error, errno, false, "cannot make an event descriptor");
    return fd;
}

void wakeup_set(int fd) {
    eventfd_write(fd, 1);
}

void wakeup_clear(int fd) {
    eventfd_t count;
    eventfd_read(fd, &count);
}

bool wakeup_wait(int first, int second) {
    struct pollfd fds[] = {{first, POLLIN}, {second, POLLIN}};
    while (poll(fds, COUNT_OF(fds), -1) < 0 && errno == EINTR)
        continue;
    return fds[0].revents;
}

void wakeup_close(int fd) {
    if (fd >= 0)
        close(fd);
}

unsigned wait_for_any(const int *fds, size_t count, uint64_t until) {
    struct pollfd polled[WAIT_LIMIT];
    for (size_t i = 0; i < count; i++)
        polled[i] = (struct pollfd){fds[i], POLLIN};
    uint64_t now = clock_monotonic(), left = until > now ? until - now : 0;
    ppoll(polled, count, &(struct timespec){(time_t)(left / SECOND), (long)(left % SECOND)}, NULL);
    unsigned readable = 0;
    for (size_t i = 0; i < count; i++)
        readable |= (unsigned)(polled[i].revents != 0) << i;
    return readable;
}
