/* A library whose one busy function has the name that NAME gives it. */
#include "burn.h"

#ifndef NAME
#define NAME unnamed
#endif

FRAME void NAME(double seconds) {
    BURN(seconds);
}

void run(double seconds) {
    NAME(seconds);
    NO_TAIL_CALL();
}
