/* A program of several scenarios, of which its first argument names one. */
#ifndef PERCH_TESTS_SCENARIO_H
#define PERCH_TESTS_SCENARIO_H

#include "burn.h"

#include <stdio.h>
#include <string.h>

struct scenario {
    const char *name;
    void (*run)(void);
};

/* `scenarios` ends in a zeroed row. A macro, so that `main` is the scenario's caller. */
#define RUN_SCENARIO(scenarios, argc, argv)                                           \
    for (const struct scenario *scenario = (scenarios); scenario->name; scenario++) { \
        if ((argc) > 1 && strcmp(scenario->name, (argv)[1]) == 0) {                   \
            scenario->run();                                                          \
            return 0;                                                                 \
        }                                                                             \
    }                                                                                 \
    fputs("no such scenario\n", stderr);                                              \
    return 2

#endif
