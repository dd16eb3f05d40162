#include "inlined.h"

#include <stdio.h>

static FRAME uint64_t host(uint64_t x) {
    for (double until = thread_seconds() + 0.15; thread_seconds() < until;)
        x = in_between(x, 200000); /* the outer call */
    return x;
}

int main(int argc, char **argv) {
    printf("%d\n", (int)in_other_file(host(argc)));
    return 0;
}
