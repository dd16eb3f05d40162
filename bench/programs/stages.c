/* Twenty stages of equal work, which run as fast as the machine does today:
 * stages ROUNDS TIMES_THE_FIRST_STAGE. */
#include "burn.h"

#include <stdint.h>
#include <stdlib.h>

enum { TABLE_SIZE = 1 << 16, STEPS = 50000 };

#define STAGE(number)                                                              \
    FRAME uint32_t stage_##number(uint32_t *table, uint32_t state) {               \
        for (int step = 0; step < STEPS; step++)                                   \
            state = (table[state % TABLE_SIZE] += state) * 2654435761u + (number); \
        return state;                                                              \
    }
#define CALL(number) state = stage_##number(table, state);
#define FIVE(each, tens) each(tens##1) each(tens##2) each(tens##3) each(tens##4) each(tens##5)
#define TWENTY(each) FIVE(each, 1) FIVE(each, 2) FIVE(each, 3) FIVE(each, 4)

TWENTY(STAGE)

int main(int argc, char **argv) {
    static uint32_t table[TABLE_SIZE];
    if (argc != 3)
        return 2;
    uint32_t state = 1;
    for (long rounds = strtol(argv[1], NULL, 10); rounds > 0; rounds--) {
        for (long times = strtol(argv[2], NULL, 10); times > 1; times--)
            state = stage_11(table, state);
        TWENTY(CALL)
    }
    return 0;
}
