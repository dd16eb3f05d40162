#ifndef PERCH_OS_HOST_H
#define PERCH_OS_HOST_H

struct host_facts {
    char name[256];
    char system[256]; /* with its version: "Linux 6.1.0" */
    int cpu_count;
};

struct host_facts host_facts(void);

#endif
