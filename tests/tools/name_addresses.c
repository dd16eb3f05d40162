/* Names the hexadecimal addresses on standard input as the recorder would, so that tests can check
 * every instruction of a binary, and binaries of other machines. Each answer is one line of fields
 * between tabs: the quick name, then a name and FILE:LINE for each location. */
#include "object/symbolizer.h"
#include "os/file.h"

#include <stdio.h>

static void answer(struct symbolizer *symbolizer, uint64_t address) {
    struct profile_function function;
    fputs(symbolizer_function(symbolizer, address, &function) ? function.name : "?", stdout);
    const struct profile_location *locations = NULL;
    size_t count = symbolizer_may_have_lines(symbolizer)
                       ? symbolizer_locate(symbolizer, address, &locations)
                       : 0;
    for (size_t i = 0; i < count; i++)
        printf("\t%s\t%s:%u", locations[i].function.name, locations[i].file, locations[i].line);
    putchar('\n');
    for (const char *warning; (warning = symbolizer_take_warning(symbolizer));)
        fprintf(stderr, "%s\n", warning);
}

int main(int argc, char **argv) {
    int fd = argc > 1 ? file_open_regular(argv[1]) : -1;
    if (fd < 0) {
        fputs("usage: name_addresses BINARY < ADDRESSES\n", stderr);
        return 2;
    }
    struct error error = {0};
    struct binary *binary = binary_open(fd, argv[1], -1, &error);
    if (!binary) {
        /* The recorder too warns, and goes on without names. */
        fprintf(stderr, "%s\n", error.message);
        for (char line[32]; fgets(line, sizeof line, stdin);)
            puts("?");
        return 0;
    }
    struct debug_server *server = debug_server_new();
    struct symbolizer *symbolizer = symbolizer_new(binary);
    symbolizer_use_server(symbolizer, server);
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (char line[32]; fgets(line, sizeof line, stdin);)
        answer(symbolizer, strtoull(line, NULL, 16));
    symbolizer_free(symbolizer);
    debug_server_free(server);
    binary_free(binary);
    return 0;
}
