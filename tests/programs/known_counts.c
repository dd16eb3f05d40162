/* known_counts ROUNDS [WORKERS [threads|processes [wait]]]
 * In each round, each worker (or else the main thread) calls `probed` once, which stores to
 * `watched` once, calls getppid once and touches one new page. With "wait", the workers are
 * started, "ready" is printed, and the rounds begin when standard input ends. */
#include "burn.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_WORKERS = 64 };

volatile long watched;
static long rounds;
static int waits;

FRAME void probed(char *page) {
    watched = getppid();
    *page = 1;
}

FRAME static void *work(void *unused) {
    char byte;
    if (waits && read(STDIN_FILENO, &byte, 1) < 0)
        abort();
    size_t page_size = (size_t)getpagesize(), size = (size_t)(rounds + 1) * page_size;
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        abort();
    madvise(pages, size, MADV_NOHUGEPAGE);
    for (long i = 0; i < rounds; i++)
        probed(pages + (size_t)i * page_size);
    return unused;
}

static void start_process(void) {
    pid_t pid = fork();
    if (pid < 0)
        abort();
    if (pid == 0) {
        work(NULL);
        _exit(0);
    }
}

int main(int argc, char **argv) {
    rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    long workers = argc > 2 ? strtol(argv[2], NULL, 10) % MOST_WORKERS : 0;
    int forks = argc > 3 && strcmp(argv[3], "processes") == 0;
    waits = argc > 4;
    pthread_t threads[MOST_WORKERS];
    for (long i = 0; i < workers; i++) {
        if (forks)
            start_process();
        else if (pthread_create(&threads[i], NULL, work, NULL) != 0)
            abort();
    }
    if (waits && (puts("ready") < 0 || fflush(stdout) != 0))
        abort();
    if (!workers)
        work(NULL);
    for (long i = 0; i < workers; i++)
        if (forks ? wait(NULL) < 0 : pthread_join(threads[i], NULL) != 0)
            abort();
    return 0;
}
