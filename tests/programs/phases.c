/* phases SCENARIO: a program that profiles parts of itself with libperch. */
#include "burn.h"

#include <errno.h>
#include <fcntl.h>
#include <perch/perch.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) \
    if (!(condition))    \
    exit(fprintf(stderr, "line %d: %s (%s)\n", __LINE__, #condition, perch_last_error()) > 0)

static struct perch_options options = {sizeof options, "phases.data"};
static pthread_barrier_t barrier;
static volatile sig_atomic_t child_signals;

FRAME void outside(void) {
    BURN(0.1);
}

FRAME void inside(void) {
    BURN(0.3);
}

static struct perch *open_profiler(void) {
    struct perch *profiler = perch_open(&options);
    CHECK(profiler);
    return profiler;
}

static void profile_phase(struct perch *profiler) {
    outside();
    CHECK(perch_start(profiler) == 0);
    inside();
    CHECK(perch_stop(profiler) == 0);
    outside();
}

static void count_child(int signal) {
    child_signals++;
}

static void two_phases(void) {
    int ends[2];
    char byte;
    signal(SIGCHLD, count_child);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    CHECK(pipe(ends) == 0);
    errno = EDOM;
    struct perch *profiler = open_profiler();
    CHECK(errno == EDOM);
    CHECK(dup(0) == ends[1] + 1);
    close(ends[1]);
    CHECK(read(ends[0], &byte, 1) == 0);
    CHECK(wait(NULL) == -1 && errno == ECHILD);
    profile_phase(profiler);
    profile_phase(profiler);
    CHECK(perch_close(profiler) == 0);
    CHECK(waitpid(-1, NULL, __WALL) == -1 && errno == ECHILD);
    CHECK(child_signals == 0);
}

static void saves(void) {
    struct perch *profiler = open_profiler();
    profile_phase(profiler);
    CHECK(perch_save(profiler) == 0);
    CHECK(system("cp phases.data saved.data") == 0);
    if (fork() == 0)
        _exit(perch_close(profiler));
    wait(NULL);
    profile_phase(profiler);
    raise(SIGKILL);
}

static void *chosen(void *id) {
    *(int *)id = perch_thread_id();
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    inside();
    pthread_barrier_wait(&barrier);
    return NULL;
}

static void one_thread(void) {
    static int id;
    pthread_t thread;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, chosen, &id);
    pthread_barrier_wait(&barrier);
    options.threads = &id;
    options.thread_count = 1;
    struct perch *profiler = open_profiler();
    CHECK(perch_start(profiler) == 0);
    pthread_barrier_wait(&barrier);
    outside();
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);
    CHECK(perch_close(profiler) == 0);
}

static void switches_often(void) {
    struct perch *profiler = open_profiler();
    for (int i = 0; i < 10000; i++)
        CHECK(perch_start(profiler) == 0 && perch_stop(profiler) == 0);
    profile_phase(profiler);
    CHECK(perch_close(profiler) == 0);
}

static void show_failure(struct perch_options wrong) {
    struct perch *profiler = perch_open(&wrong);
    CHECK(!profiler && perch_start(profiler) == EINVAL && perch_close(profiler) == 0);
    puts(perch_last_error());
}

static void fails(void) {
    static const int stranger = 1;
    show_failure((struct perch_options){0});
    show_failure((struct perch_options){sizeof options, .output = "/nowhere/phases.data"});
    show_failure((struct perch_options){sizeof options, .recorder = "/nowhere/perch"});
    show_failure((struct perch_options){sizeof options, .sampler = "signal"});
    show_failure((struct perch_options){sizeof options, .threads = &stranger, .thread_count = 1});
    CHECK(waitpid(-1, NULL, __WALL) == -1 && errno == ECHILD);
}

int main(int argc, char **argv) {
    static const char *const names[] = {"two_phases", "saves", "one_thread", "switches_often",
                                        "fails"};
    static void (*const scenarios[])(void) = {two_phases, saves, one_thread, switches_often, fails};
    for (size_t i = 0; argc > 1 && i < sizeof names / sizeof *names; i++)
        if (strcmp(argv[1], names[i]) == 0)
            scenarios[i]();
    return 0;
}
