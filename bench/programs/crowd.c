/* crowd THREADS: all are alive at once, and each burns some milliseconds at a depth of its own. */
#include "burn.h"

#include <pthread.h>
#include <stdlib.h>

enum { MOST_THREADS = 10000, DEPTHS = 100, FRAME_SIZE = 400 };

static pthread_barrier_t everyone;

FRAME static void descend(long depth) {
    volatile char room[FRAME_SIZE] = {0};
    if (depth)
        descend(depth - 1);
    else
        BURN(0.005);
    (void)room[0];
}

static void *work(void *depth) {
    pthread_barrier_wait(&everyone);
    descend((long)depth);
    pthread_barrier_wait(&everyone);
    return NULL;
}

int main(int argc, char **argv) {
    static pthread_t threads[MOST_THREADS];
    long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    if (count < 1 || count > MOST_THREADS)
        return 2;
    pthread_barrier_init(&everyone, NULL, (unsigned)count);
    for (long i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, work, (void *)(i % DEPTHS)) != 0)
            return 1;
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
