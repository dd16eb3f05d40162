/* paced CALLS
 * Two threads each call getppid this often, with short rests, and every time by another stack. */
#include "burn.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { CALLS_BETWEEN_RESTS = 16 };

static long calls;

FRAME static void descend(long path);

FRAME static void left(long path) {
    descend(path);
    NO_TAIL_CALL();
}

FRAME static void right(long path) {
    descend(path);
    NO_TAIL_CALL();
}

FRAME static void descend(long path) {
    if (path == 1)
        getppid();
    else
        (path & 1 ? left : right)(path >> 1);
    NO_TAIL_CALL();
}

FRAME static void *work(void *unused) {
    for (long i = 1; i <= calls; i++) {
        descend(i);
        if (i % CALLS_BETWEEN_RESTS == 0)
            usleep(1000);
    }
    return unused;
}

int main(int argc, char **argv) {
    calls = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    pthread_t other;
    if (pthread_create(&other, NULL, work, NULL) != 0)
        abort();
    work(NULL);
    return pthread_join(other, NULL);
}
