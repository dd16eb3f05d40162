/* True shares of 60, 30 and 10%, over the CPU seconds in the first argument. */
#include "burn.h"

#include <stdlib.h>

FRAME void sixty(double seconds) {
    BURN(seconds * 0.6);
}

FRAME void thirty(double seconds) {
    BURN(seconds * 0.3);
}

FRAME void ten(double seconds) {
    BURN(seconds * 0.1);
}

FRAME void work(double seconds) {
    sixty(seconds);
    thirty(seconds);
    ten(seconds);
    NO_TAIL_CALL();
}

int main(int argc, char **argv) {
    work(argc > 1 ? strtod(argv[1], NULL) : 1);
    return 0;
}
