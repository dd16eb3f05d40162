/* The agent's life in one program. */
#include "sampler/signal/agent/agent.h"

#include <fcntl.h>
#include <sys/mman.h>

struct agent agent;

const struct originals *originals(void) {
    static struct originals found;
    static _Atomic bool complete;
    if (!complete) {
#define FIND(name) found.name = dlsym(RTLD_NEXT, #name);
        WRAPPED_FUNCTIONS(FIND)
        found.clock_gettime = dlsym(RTLD_NEXT, "__clock_gettime");
        complete = true;
    }
    return &found;
}

/* The descriptor is closed at once: programs count on their numbers, and close them at will. */
static struct area *map_area(const char *path) {
    long fd = raw_call(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    long size = raw_call(SYS_lseek, fd, 0, SEEK_END);
    long address = raw_call(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    raw_call(SYS_close, fd);
    if (address < 0)
        return NULL;
    raw_call(SYS_madvise, address, size, MADV_DONTDUMP);
    return (struct area *)address;
}

void agent_retire(void) {
    if (!agent.area || agent.retired)
        return;
    bool at_home = agent_is_at_home();
    if (at_home)
        threads_stop_all();
    mask_expose(true);
    action_restore();
    agent.retired = at_home;
}

static void restart_after_fork(void) {
    if (agent.retired)
        return;
    int parent = agent.pid;
    agent.pid = (int)raw_call(SYS_getpid);
    threads_restart_after_fork();
    /* In a new PID namespace the parent is out of sight, and ids mean nothing to perch. */
    bool is_stranger = raw_call(SYS_getppid) == 0, wanted = agent.area->follows_children;
    if (is_stranger && wanted)
        tell_gap(GAP_OUT_OF_REACH, NULL);
    if (is_stranger || !wanted || !agent_is_active()) {
        agent_retire();
        return;
    }
    tell(RECORD_FORK, parent);
    if (own_thread)
        timer_prepare(own_thread);
    mask_adopt(mask_is_blocked());
}

/* It is linked to run before all other constructors, even the C library's. */
__attribute__((constructor)) static void start(int argc, char **argv, char **environment) {
    originals();
    const char *path = environment_clean(environ ? environ : environment);
    if (!path || !(agent.area = map_area(path)))
        return;
    agent.pid = (int)raw_call(SYS_getpid);
    agent.credentials = credentials_digest();
    agent.retired = !file_has_identity("/proc/self/ns/pid", agent.area->pid_namespace) &&
                    agent.area->pid_namespace.inode;
    if (agent_is_active()) {
        tell_mappings(RECORD_PROGRAM);
        action_install();
        threads_start_main((uintptr_t)argv);
        pthread_atfork(NULL, NULL, restart_after_fork);
    } else {
        agent.retired = true;
    }
    launch_settle();
}

__attribute__((destructor)) static void end(void) {
    tell_last_mappings();
}

EXPORTED void _exit(int status) {
    tell_last_mappings();
    originals()->_exit(status);
    __builtin_unreachable();
}

EXPORTED void _Exit(int status) {
    _exit(status);
}

/* AddressSanitizer would refuse to start behind a preloaded library. */
EXPORTED const char *__asan_default_options(void);
const char *__asan_default_options(void) {
    return "verify_asan_link_order=0";
}
