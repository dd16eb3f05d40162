/* Prints its id, and spins in a function whose name the build chooses. */
#include <process.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef NAME
#define NAME first
#endif

static volatile int sink;

__attribute__((noinline)) static void NAME(void) {
    for (int i = 0; i < 100000; i++)
        sink += i;
}

int main(int argc, char **argv) {
    printf("%d\n", _getpid());
    fflush(stdout);
    for (long rounds = strtol(argv[1], NULL, 10); rounds > 0; rounds--)
        NAME();
    return 0;
}
