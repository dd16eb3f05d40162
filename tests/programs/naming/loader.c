/* Does what its arguments say, in turn: "load LIBRARY", "run SECONDS", "close", "name THREAD_NAME",
 * and "shell COMMAND". */
#include "burn.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    void *library = NULL;
    void (*run)(double seconds) = NULL;
    for (char **word = argv + 1; *word; word++) {
        if (strcmp(*word, "load") == 0) {
            library = dlopen(*++word, RTLD_NOW);
            *(void **)&run = dlsym(library, "run");
            printf("%p\n", *(void **)&run);
        } else if (strcmp(*word, "run") == 0 && run) {
            run(strtod(*++word, NULL));
        } else if (strcmp(*word, "close") == 0 && library) {
            dlclose(library);
        } else if (strcmp(*word, "name") == 0) {
            pthread_setname_np(pthread_self(), *++word);
        } else if (strcmp(*word, "shell") != 0 || system(*++word) != 0) {
            return 1;
        }
    }
    return 0;
}
