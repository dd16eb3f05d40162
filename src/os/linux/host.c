#include "os/host.h"

#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

struct host_facts host_facts(void) {
    struct utsname system = {0};
    uname(&system);
    struct host_facts host = {.cpu_count = (int)sysconf(_SC_NPROCESSORS_ONLN)};
    snprintf(host.name, sizeof host.name, "%s", system.nodename);
    snprintf(host.system, sizeof host.system, "%s %s", system.sysname, system.release);
    return host;
}
