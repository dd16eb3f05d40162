/* The exec and posix_spawn families. Memory comes from the stack, as after vfork any other would
 * be lost to the parent. */
#include "sampler/signal/agent/agent.h"

#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/stat.h>

enum { PATH_ROOM = 1024 };

struct launch {
    enum { EXECVE, EXECVPE, FEXECVE, EXECVEAT, SPAWN, SPAWNP } call;
    const char *file;
    char *const *argv, *const *environment;
    int fd, flags;
    pid_t *child;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
};

static bool is_program(const char *path) {
    struct stat status = {0};
    raw_call(SYS_newfstatat, AT_FDCWD, path, &status, 0);
    return S_ISREG(status.st_mode) && raw_call(SYS_faccessat, AT_FDCWD, path, X_OK) == 0;
}

/* What execvp would run; "" if nothing, or if that is in doubt. */
static const char *search_path(const char *file, char room[PATH_ROOM]) {
    for (const char *letter = file; *letter; letter++)
        if (*letter == '/')
            return file;
    const char *list = environment_find(environ, "PATH");
    for (list = list ? list : "/bin:/usr/bin";; list++) {
        char *end = room;
        for (; *list && *list != ':' && end < room + PATH_ROOM; list++)
            *end++ = *list;
        if ((size_t)(end - room) + strlen(file) + 2 > PATH_ROOM)
            return "";
        append_text(end == room ? end : append_text(end, "/"), file);
        if (is_program(room))
            return room;
        if (!*list)
            return "";
    }
}

static bool is_spawn(const struct launch *launch) {
    return launch->call == SPAWN || launch->call == SPAWNP;
}

__attribute__((noinline)) static bool approve(const struct launch *launch) {
    char room[PATH_ROOM];
    const char *path = launch->file;
    if (!path || !agent_is_active())
        return false;
    if (launch->call == EXECVPE || launch->call == SPAWNP) {
        path = search_path(path, room);
    } else if (!*path && (launch->call == FEXECVE || launch->call == EXECVEAT)) {
        append_number(append_text(room, "/proc/self/fd/"), (unsigned)launch->fd);
        path = room;
    }
    return launch_approve(launch->call == EXECVEAT ? launch->fd : AT_FDCWD, path,
                          launch->environment, is_spawn(launch));
}

static int call_original(const struct launch *launch, char *const *environment) {
    const struct originals *original = originals();
    switch (launch->call) {
    case EXECVE:
        return original->execve(launch->file, launch->argv, environment);
    case EXECVPE:
        return original->execvpe(launch->file, launch->argv, environment);
    case FEXECVE:
        return original->fexecve(launch->fd, launch->argv, environment);
    case EXECVEAT:
        return (int)original->syscall(SYS_execveat, launch->fd, launch->file, launch->argv,
                                      environment, launch->flags);
    default:
        return (launch->call == SPAWN ? original->posix_spawn : original->posix_spawnp)(
            launch->child, launch->file, launch->actions, launch->attributes, launch->argv,
            environment);
    }
}

/* The new program gets SIGPROF as this one believes it to be. A thread's timer ends with the exec,
 * but the process-wide one would live on, and kill. */
static int replace_program(const struct launch *launch, char *const *environment) {
    bool at_home = agent_is_at_home(), had_itimer = at_home && agent.uses_itimer;
    if (had_itimer)
        itimer_set(false);
    tell_last_mappings();
    mask_expose(true);
    action_restore();
    int result = call_original(launch, environment), errnum = errno;
    if (at_home && program_ignores_signal())
        action_install();
    mask_expose(false);
    if (had_itimer)
        itimer_set(true);
    errno = errnum;
    return result;
}

static int spawn_program(const struct launch *launch, char *const *environment) {
    mask_expose(true);
    int result = call_original(launch, environment);
    mask_expose(false);
    return result;
}

static int run(const struct launch *launch) {
    char *const *environment = launch->environment;
    if (!agent.area || agent.retired)
        return call_original(launch, environment);
    bool approved = approve(launch);
    if (approved)
        environment = environment_extend(environment, alloca(environment_room(environment)));
    int result = (is_spawn(launch) ? spawn_program : replace_program)(launch, environment);
    if (approved && result != 0)
        launch_settle();
    return result;
}

EXPORTED int execve(const char *path, char *const argv[], char *const environment[]) {
    return run(&(struct launch){EXECVE, path, argv, environment});
}

EXPORTED int execv(const char *path, char *const argv[]) {
    return run(&(struct launch){EXECVE, path, argv, environ});
}

EXPORTED int execvpe(const char *file, char *const argv[], char *const environment[]) {
    return run(&(struct launch){EXECVPE, file, argv, environment});
}

EXPORTED int execvp(const char *file, char *const argv[]) {
    return run(&(struct launch){EXECVPE, file, argv, environ});
}

EXPORTED int fexecve(int fd, char *const argv[], char *const environment[]) {
    return run(&(struct launch){FEXECVE, "", argv, environment, fd});
}

EXPORTED int execveat(int fd, const char *path, char *const argv[], char *const environment[],
                      int flags) {
    return run(&(struct launch){EXECVEAT, path, argv, environment, fd, flags});
}

EXPORTED int posix_spawn(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,
                         const posix_spawnattr_t *attributes, char *const argv[],
                         char *const environment[]) {
    return run(&(struct launch){SPAWN, path, argv, environment, 0, 0, child, actions, attributes});
}

EXPORTED int posix_spawnp(pid_t *child, const char *file, const posix_spawn_file_actions_t *actions,
                          const posix_spawnattr_t *attributes, char *const argv[],
                          char *const environment[]) {
    return run(&(struct launch){SPAWNP, file, argv, environment, 0, 0, child, actions, attributes});
}

static int run_list(struct launch launch, bool has_environment, const char *first, va_list rest) {
    size_t count = 1;
    va_list counted;
    va_copy(counted, rest);
    while (va_arg(counted, char *))
        count++;
    va_end(counted);
    char **argv = alloca((count + 1) * sizeof *argv);
    argv[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        argv[i] = va_arg(rest, char *);
    launch.argv = argv;
    launch.environment = has_environment ? va_arg(rest, char **) : environ;
    return run(&launch);
}

#define DEFINE_LIST_CALL(name, call, has_environment)                                     \
    EXPORTED int name(const char *file, const char *first, ...) {                         \
        va_list rest;                                                                     \
        va_start(rest, first);                                                            \
        int result = run_list((struct launch){call, file}, has_environment, first, rest); \
        va_end(rest);                                                                     \
        return result;                                                                    \
    }

DEFINE_LIST_CALL(execl, EXECVE, false)
DEFINE_LIST_CALL(execle, EXECVE, true)
DEFINE_LIST_CALL(execlp, EXECVPE, false)
