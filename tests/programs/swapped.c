/* A library whose work is in a function called NAME, and whose destructor works too. */
#include "burn.h"

#ifndef NAME
#define NAME work
#endif

FRAME void NAME(double seconds) {
    BURN(seconds);
}

void enter(void) {
    NAME(0.02);
    NO_TAIL_CALL();
}

__attribute__((destructor)) static void leave(void) {
    NAME(0.01);
    NO_TAIL_CALL();
}
