/* replay ROUNDS RATE FLOOD_RATE COMMAND...: samples the command, and plays its stacks back through
 * the unwinder and then, at each rate in turn, through the whole recorder. */
#include "base/text.h"
#include "throughput.h"
#include "unwinding.h"

#include <inttypes.h>
#include <stdio.h>

static bool offer_round(const struct capture *capture, uint64_t rate, uint64_t round,
                        struct error *error) {
    char *path = xasprintf("%" PRIu64 "-%" PRIu64 ".data", rate, round);
    bool done = offer_samples(capture, rate, path, error);
    free(path);
    return done;
}

int main(int argc, char **argv) {
    struct error error = {.message = "usage: replay ROUNDS RATE FLOOD_RATE COMMAND..."};
    struct capture capture = {0};
    uint64_t rounds = 0, rate = 0, flood_rate = 0;
    bool done = argc > 4 && text_to_u64(argv[1], &rounds) && text_to_u64(argv[2], &rate) &&
                text_to_u64(argv[3], &flood_rate) &&
                capture_command(&capture, (const char *const *)argv + 4, &error) &&
                compare_unwinders(&capture, &error);
    for (uint64_t round = 0; done && round < rounds; round++)
        done = offer_round(&capture, rate, round, &error) &&
               offer_round(&capture, flood_rate, round, &error);
    if (!done)
        fprintf(stderr, "%s\n", error.message);
    capture_free(&capture);
    return !done;
}
