#include "event/cgroup.h"

char *cgroup_find(const char *name, struct error *error) {
    error_fill(error, 0, true, "-G: Windows has no cgroups; name the processes with -p");
    return NULL;
}

int cgroup_open(const char *folder, struct error *error) {
    cgroup_find(folder, error);
    return -1;
}

void cgroup_list_threads(const char *folder, int_vec *tids) {
}
