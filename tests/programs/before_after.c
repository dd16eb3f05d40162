/* Burns in `before` until the file "next" exists, then in `after` until the file "end" does. With
 * an argument, it first uses each of its standard streams. It exits with status 3. */
#include "burn.h"

#include <stdio.h>
#include <unistd.h>

FRAME void before(void) {
    while (access("next", F_OK) != 0)
        BURN(0.005);
}

FRAME void after(void) {
    while (access("end", F_OK) != 0)
        BURN(0.005);
}

int main(int argc, char **argv) {
    if (argc > 1) {
        printf("\033[31mred %s\033[0m\n", getchar() == EOF ? "without input" : "with input");
        fflush(stdout);
        fputs("a complaint\n", stderr);
    }
    before();
    after();
    return 3;
}
