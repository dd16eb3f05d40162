/* launches HOW COUNT PROGRAM ARGUMENT: starts the program that often in one of the ways that there
 * are, and prints how many times it failed. */
#include "burn.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define IS(name) (strcmp(how, name) == 0)

FRAME void forked(double seconds) {
    BURN(seconds);
}

static void replace(const char *how, char **argv) {
    char *none[] = {NULL};
    if (IS("fork"))
        forked(strtod(argv[1], NULL));
    else if (IS("emptied"))
        execle(argv[0], argv[0], argv[1], NULL, none);
    else if (IS("fexecve"))
        fexecve(open(argv[0], O_RDONLY | O_CLOEXEC), argv, environ);
    else
        execlp(argv[0], argv[0], argv[1], NULL);
    _exit(!IS("fork"));
}

static int launch(const char *how, char **argv) {
    char line[4096];
    snprintf(line, sizeof line, "'%s' %s", argv[0], argv[1]);
    if (IS("system"))
        return system(line);
    if (IS("popen"))
        return pclose(popen(line, "w"));
    pid_t pid = 0;
    if (IS("spawn")) {
        posix_spawnp(&pid, argv[0], NULL, NULL, argv, environ);
    } else if (IS("vfork")) {
        if ((pid = vfork()) == 0) { /* NOLINT(*.vfork): it is what is being tested */
            execv(argv[0], argv);
            _exit(1);
        }
    } else if ((pid = fork()) == 0) {
        replace(how, argv);
    }
    int status = 1;
    waitpid(pid, &status, 0);
    return status;
}

int main(int argc, char **argv) {
    int failures = 0;
    for (long count = argc == 5 ? strtol(argv[2], NULL, 10) : 0; count > 0; count--)
        failures += launch(argv[1], argv + 3) != 0;
    printf("%d failed\n", failures);
    return 0;
}
