/* Programs to attach to. Each says "ready", works when it reads a line, and then says "done". */
#include "scenario.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void say(const char *line) {
    puts(line);
    fflush(stdout);
}

FRAME void await_line(void) {
    char letter = 0;
    while (letter != '\n')
        if (read(STDIN_FILENO, &letter, 1) != 1)
            exit(0);
}

FRAME void first_phase(void) {
    BURN(0.2);
}

FRAME void second_phase(void) {
    BURN(0.2);
}

FRAME void third_phase(void) {
    BURN(0.2);
}

FRAME void phases(void) {
    void (*const steps[])(void) = {first_phase, second_phase, third_phase};
    say("ready");
    for (int i = 0;; i++) {
        await_line();
        steps[i % 3]();
        say("done");
    }
}

FRAME void in_old_worker(void) {
    BURN(0.2);
}

FRAME void in_new_worker(void) {
    BURN(0.2);
}

static pid_t start_worker(int go, void (*work)(void)) {
    pid_t worker = fork();
    if (worker == 0) {
        char letter;
        if (read(go, &letter, 1) == 1)
            work();
        _exit(0);
    }
    return worker;
}

FRAME void workers(void) {
    int go[2];
    if (pipe(go) != 0)
        exit(1);
    start_worker(go[0], in_old_worker);
    say("ready");
    await_line();
    start_worker(go[0], in_new_worker);
    if (write(go[1], "go", 2) != 2)
        exit(1);
    first_phase();
    while (wait(NULL) > 0)
        continue;
    say("done");
    await_line();
}

enum { CHURNERS = 24, WRITES = 10 };

static volatile int released;
static pthread_barrier_t finished;

FRAME void writes(int count) {
    int fd = open("/dev/null", O_WRONLY);
    for (int i = 0; i < count; i++)
        if (write(fd, "", 1) != 1)
            exit(1);
    close(fd);
}

FRAME void faults(int pages) {
    char *memory = mmap(NULL, (size_t)pages * 4096, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, (size_t)pages * 4096, MADV_NOHUGEPAGE);
    for (int i = 0; i < pages; i++)
        memory[(size_t)i * 4096] = 1;
}

static void start_thread(void *(*body)(void *)) {
    pthread_t thread;
    pthread_create(&thread, NULL, body, NULL);
    pthread_detach(thread);
}

/* Hands its place on to a new thread, until the last of its line has the work to do. */
static void *churn(void *unused) {
    usleep(3000);
    if (!released) {
        start_thread(churn);
        return NULL;
    }
    writes(WRITES);
    pthread_barrier_wait(&finished);
    return NULL;
}

FRAME void churns(void) {
    pthread_barrier_init(&finished, NULL, CHURNERS + 1);
    for (int i = 0; i < CHURNERS; i++)
        start_thread(churn);
    say("ready");
    await_line();
    released = 1;
    pthread_barrier_wait(&finished);
    say("done");
    await_line();
}

static _Atomic long threads_started;

static void *brief_work(void *unused) {
    for (volatile int step = 0; step < 20000; step++)
        continue;
    return unused;
}

/* Ends the program if a thread cannot start, or a call is cut short. */
static void *keep_starting(void *unused) {
    for (void *result;; threads_started++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, brief_work, &result) != 0 ||
            pthread_join(thread, &result) != 0 || result != &result || usleep(1000) != 0)
            exit(1);
    }
}

/* Is done once it has seen that it still does. */
FRAME void keeps_starting_threads(void) {
    for (int i = 0; i < 3; i++)
        start_thread(keep_starting);
    say("ready");
    for (;;) {
        await_line();
        for (long until = threads_started + 30; threads_started < until;)
            usleep(1000);
        say("done");
    }
}

FRAME void *idle_thread(void *unused) {
    pause();
    return NULL;
}

FRAME void has_idle_threads(void) {
    for (int i = 0; i < 40; i++)
        start_thread(idle_thread);
    phases();
}

static void (*volatile loaded)(void);

static void load(const char *path, const char *name) {
    static void *library;
    if (library)
        dlclose(library);
    library = dlopen(path, RTLD_NOW);
    loaded = (void (*)(void))dlsym(library, name);
}

static void *load_second(void *unused) {
    load("./second.so", "second_phase");
    return NULL;
}

/* Another thread puts new code where the old was. */
FRAME void swaps_library(void) {
    load("./first.so", "first_phase");
    say("ready");
    await_line();
    pthread_t thread;
    pthread_create(&thread, NULL, load_second, NULL);
    pthread_join(thread, NULL);
    loaded();
    say("done");
    await_line();
}

static _Alignas(long) char secret[64];

FRAME void spins_with(const char *text) {
    volatile char copy[sizeof secret];
    for (size_t i = 0; i < sizeof copy; i++)
        copy[i] = text[i];
    long held = *(const volatile long *)text;
    BURN(0.2);
    __asm__ volatile("" : : "r"(held));
    usleep(50000);
}

/* Has the file "secret" in its data, on its stack and in a register, running and waiting. */
FRAME void keeps_a_secret(void) {
    if (read(open("secret", O_RDONLY), secret, sizeof secret) <= 0)
        exit(1);
    spins_with(secret);
    NO_TAIL_CALL();
}

FRAME void burst(void) {
    writes(500);
    faults(300);
    first_phase();
    NO_TAIL_CALL();
}

FRAME void flood(void) {
    say("ready");
    await_line();
    writes(50000);
    say("done");
    await_line();
}

int main(int argc, char **argv) {
    static const struct scenario scenarios[] = {{"phases", phases},
                                                {"workers", workers},
                                                {"churns", churns},
                                                {"has_idle_threads", has_idle_threads},
                                                {"swaps_library", swaps_library},
                                                {"keeps_a_secret", keeps_a_secret},
                                                {"keeps_starting_threads", keeps_starting_threads},
                                                {"burst", burst},
                                                {"flood", flood},
                                                {0}};
    RUN_SCENARIO(scenarios, argc, argv);
}
