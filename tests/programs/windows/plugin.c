/* A DLL whose one busy function is called NAME. */
#include "burn.h"

FRAME void NAME(int steps) {
    for (int step = 0; step < steps; step++)
        __asm__ volatile("");
}

__declspec(dllexport) void run(int steps) {
    NAME(steps);
    NO_TAIL_CALL();
}
