/* Loads whose right figures are known: figures KIND SECONDS. */
#include "burn.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

FRAME void even(int depth, double seconds);

FRAME void odd(int depth, double seconds) {
    even(depth - 1, seconds);
    NO_TAIL_CALL();
}

FRAME void even(int depth, double seconds) {
    BURN(seconds);
    if (depth > 0)
        odd(depth - 1, seconds);
    NO_TAIL_CALL();
}

FRAME void in_user(double seconds) {
    BURN(seconds);
}

FRAME void in_kernel(double seconds) {
    static char block[1 << 20];
    int fd = open("/dev/zero", O_RDONLY);
    for (double until = thread_seconds() + seconds; thread_seconds() < until;)
        if (read(fd, block, sizeof block) < 0)
            exit(1);
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    double seconds = strtod(argv[2], NULL);
    if (strcmp(argv[1], "recursion") == 0) {
        even(38, seconds / 20);
    } else if (strcmp(argv[1], "system") == 0) {
        in_user(seconds / 2);
        in_kernel(seconds / 2);
    } else {
        return 2;
    }
    return 0;
}
