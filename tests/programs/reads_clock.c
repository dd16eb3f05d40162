/* Spends its time in the vDSO, below a function whose frame is larger than its frame record. */
#include "burn.h"

FRAME void read_clock(void) {
    struct timespec now;
    for (int i = 0; i < 150000; i++)
        clock_gettime(CLOCK_MONOTONIC, &now);
}

int main(void) {
    volatile char large[200] = {0};
    read_clock();
    return large[0];
}
