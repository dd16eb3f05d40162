/* Stands in for the programs that the manual names. With "forever", it is a server. */
#include "burn.h"

#include <string.h>
#include <unistd.h>

FRAME void parse(void) {
    BURN(0.02);
}

FRAME void handle_request(void) {
    parse();
    BURN(0.005);
}

FRAME void next_job(void) {
    usleep(5000);
    NO_TAIL_CALL();
}

int main(int argc, char **argv) {
    do {
        next_job();
        handle_request();
    } while (argc > 1 && strcmp(argv[1], "forever") == 0);
    return 0;
}
