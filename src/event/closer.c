#include "event/closer.h"

#include "base/alloc.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

enum { LAST = -1 };

struct closer {
    int queue[2]; /* a pipe of descriptors' numbers */
    pthread_t thread;
};

static void *run(void *context) {
    const struct closer *closer = context;
    int fd;
    while (TEMP_FAILURE_RETRY(read(closer->queue[0], &fd, sizeof fd)) == sizeof fd && fd != LAST)
        close(fd);
    return NULL;
}

static void release(struct closer *closer) {
    close(closer->queue[0]);
    close(closer->queue[1]);
    free(closer);
}

struct closer *closer_new(void) {
    struct closer *closer = xmalloc(sizeof *closer);
    *closer = (struct closer){{-1, -1}};
    if (pipe2(closer->queue, O_CLOEXEC) == 0 &&
        pthread_create(&closer->thread, NULL, run, closer) == 0)
        return closer;
    release(closer);
    return NULL;
}

void closer_take(struct closer *closer, int fd) {
    if (!closer || TEMP_FAILURE_RETRY(write(closer->queue[1], &fd, sizeof fd)) != sizeof fd)
        close(fd);
}

/* The end of the pipe is no signal to stop, as a forked child may hold it open. */
void closer_free(struct closer *closer) {
    if (!closer)
        return;
    closer_take(closer, LAST);
    pthread_join(closer->thread, NULL);
    release(closer);
}
