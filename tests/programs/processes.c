/* Processes and threads that come and go. */
#include "scenario.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

FRAME void in_parent(void) {
    BURN(0.2);
}

FRAME void in_child(double seconds) {
    BURN(seconds);
}

FRAME void *in_thread(void *unused) {
    BURN(0.3);
    return NULL;
}

/* With `exec`, the child becomes the program ./other. */
static void run_child(double seconds, int exec) {
    pid_t child = fork();
    if (child == 0) {
        in_child(seconds);
        if (exec)
            execl("./other", "other", "0.005", NULL);
        _exit(0);
    }
    waitpid(child, NULL, 0);
}

FRAME void forks(void) {
    run_child(0.2, 0);
    in_parent();
    NO_TAIL_CALL();
}

FRAME void *execs(void *unused) {
    in_parent();
    execl("./other", "other", "0.2", NULL);
    exit(1);
}

FRAME void exec_from_main(void) {
    execs(NULL);
}

FRAME void exec_from_thread(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, execs, NULL);
    pause();
}

FRAME void short_children(void) {
    for (int i = 0; i < 200; i++)
        run_child(0, 1);
}

FRAME void tiny_children(void) {
    for (int i = 0; i < 1000; i++)
        run_child(0, 0);
}

FRAME void main_exits_first(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_exit(NULL);
}

FRAME void fails(void) {
    in_parent();
    exit(42);
}

FRAME void aborts(void) {
    in_parent();
    abort();
}

FRAME void is_killed(void) {
    in_parent();
    raise(SIGKILL);
}

/* Fills the ring of mappings while the recorder, its parent, is stopped. */
FRAME void exec_unheard(void) {
    kill(getppid(), SIGSTOP);
    for (int i = 0; i < 20000; i++)
        munmap(mmap(NULL, 4096, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
    execl("./other", "other", "resumes", NULL);
}

FRAME void resumes(void) {
    kill(getppid(), SIGCONT);
    for (int i = 0; i < 3; i++)
        in_parent();
    sleep(1);
}

static void say_ready(void) {
    puts("ready");
    fflush(stdout);
}

FRAME void spins(void) {
    in_parent();
    say_ready();
    for (;;)
        in_parent();
}

static volatile sig_atomic_t interrupts;

static void count_interrupt(int number) {
    interrupts++;
}

/* Takes its time over ending, and tells by its status how many interrupts it had. */
FRAME void cleans_up(void) {
    signal(SIGINT, count_interrupt);
    say_ready();
    while (!interrupts)
        BURN(0.001);
    in_child(0.3);
    exit(10 + interrupts);
}

FRAME void ignores_signals(void) {
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    spins();
}

FRAME void makes_system_calls(void) {
    static char buffer[1 << 20];
    int fd = open("/dev/zero", O_RDONLY);
    for (double until = thread_seconds() + 0.5; thread_seconds() < until;)
        if (read(fd, buffer, sizeof buffer) < 0)
            exit(1);
}

FRAME void half_in_kernel(void) {
    makes_system_calls();
    in_child(0.5);
    NO_TAIL_CALL();
}

/* In microseconds. At 997 Hz, samples pass through a round in 33 steps. Through one of a whole
 * millisecond they pass so seldom that a few pauses of the machine move its shares. */
enum { ROUND = 100 };

static long microsecond_of_round(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_nsec / 1000 % ROUND;
}

FRAME void first_quarter(void) {
    while (microsecond_of_round() < ROUND / 4)
        NO_TAIL_CALL();
}

FRAME void other_quarters(void) {
    while (microsecond_of_round() >= ROUND / 4)
        NO_TAIL_CALL();
}

/* In step with a timer of 1,000 Hz. That stands still while the thread waits for a CPU, so the
 * rhythm does too. */
FRAME void periodic(void) {
    while (thread_seconds() < 2) {
        first_quarter();
        other_quarters();
    }
}

int main(int argc, char **argv) {
    static const struct scenario scenarios[] = {{"forks", forks},
                                                {"exec_unheard", exec_unheard},
                                                {"resumes", resumes},
                                                {"exec_from_main", exec_from_main},
                                                {"exec_from_thread", exec_from_thread},
                                                {"short_children", short_children},
                                                {"tiny_children", tiny_children},
                                                {"main_exits_first", main_exits_first},
                                                {"fails", fails},
                                                {"aborts", aborts},
                                                {"is_killed", is_killed},
                                                {"spins", spins},
                                                {"cleans_up", cleans_up},
                                                {"ignores_signals", ignores_signals},
                                                {"half_in_kernel", half_in_kernel},
                                                {"periodic", periodic},
                                                {0}};
    RUN_SCENARIO(scenarios, argc, argv);
}
