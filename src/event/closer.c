#include "event/closer.h"

#include "base/vec.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

enum { LAST = -1, LARGEST_BATCH = 4096 };

struct closer {
    int queue[2]; /* a pipe of descriptors' numbers */
    pthread_t thread;
    int_vec batch;
    size_t batch_size;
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
    vec_free(&closer->batch);
    free(closer);
}

struct closer *closer_new(void) {
    struct closer *closer = xmalloc(sizeof *closer);
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    *closer = (struct closer){{-1, -1}, .batch_size = MIN_OF(files.rlim_cur / 8, LARGEST_BATCH)};
    if (pipe2(closer->queue, O_CLOEXEC) == 0 &&
        pthread_create(&closer->thread, NULL, run, closer) == 0)
        return closer;
    release(closer);
    return NULL;
}

static void hand_over(struct closer *closer) {
    vec_each (fd, &closer->batch)
        if (TEMP_FAILURE_RETRY(write(closer->queue[1], fd, sizeof *fd)) != sizeof *fd)
            close(*fd);
    closer->batch.count = 0;
}

void closer_take(struct closer *closer, int fd) {
    if (!closer) {
        close(fd);
        return;
    }
    vec_push(&closer->batch, fd);
    if (closer->batch.count >= closer->batch_size)
        hand_over(closer);
}

/* The end of the pipe is no signal to stop, as a forked child may hold it open. */
void closer_free(struct closer *closer) {
    if (!closer)
        return;
    vec_push(&closer->batch, LAST);
    hand_over(closer);
    pthread_join(closer->thread, NULL);
    release(closer);
}
