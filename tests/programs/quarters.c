/* True shares of 75 and 25%, by one loop run for so many millions of steps. */
#include "burn.h"

#include <stdlib.h>

FRAME void spin(long steps) {
    for (long step = 0; step < steps; step++)
        __asm__ volatile("");
}

FRAME void three_quarters(long steps) {
    spin(steps / 4 * 3);
    NO_TAIL_CALL();
}

FRAME void one_quarter(long steps) {
    spin(steps / 4);
    NO_TAIL_CALL();
}

int main(int argc, char **argv) {
    long steps = 1000000 * (argc > 1 ? strtol(argv[1], NULL, 10) : 1);
    three_quarters(steps);
    one_quarter(steps);
    return 0;
}
