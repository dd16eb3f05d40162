#include "os/wakeup.h"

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
