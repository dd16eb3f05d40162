#include "recorder/control.h"

#include "base/text.h"
#include "base/units.h"
#include "os/file.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { REQUEST_WAIT_MILLISECONDS = 200, ANSWER_WAIT_MILLISECONDS = 30000 };

/* Containers that share a network may each have a recorder with the same pid. */
static char *name_prefix(void) {
    struct stat pid_namespace = {0};
    stat("/proc/self/ns/pid", &pid_namespace);
    return xasprintf("perch-%llu-", (unsigned long long)pid_namespace.st_ino);
}

char *control_name(int pid) {
    char *prefix = name_prefix(), *name = xasprintf("%s%d", prefix, pid);
    free(prefix);
    return name;
}

static socklen_t make_address(struct sockaddr_un *address, const char *name) {
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    size_t length = strnlen(name, sizeof address->sun_path - 1);
    memcpy(address->sun_path + 1, name, length);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

int control_listen(struct error *error) {
    struct sockaddr_un address;
    char *name = control_name(getpid());
    socklen_t size = make_address(&address, name);
    free(name);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && bind(fd, (struct sockaddr *)&address, size) == 0 && listen(fd, 16) == 0)
        return fd;
    error_fill(error, errno, false, "cannot listen for 'perch ctl'");
    if (fd >= 0)
        close(fd);
    return -1;
}

void control_close(int listener) {
    if (listener >= 0)
        close(listener);
}

static bool receive(int fd, int milliseconds, char line[CONTROL_LINE_SIZE]) {
    ssize_t size = poll(&(struct pollfd){fd, POLLIN}, 1, milliseconds) == 1
                       ? recv(fd, line, CONTROL_LINE_SIZE - 1, MSG_DONTWAIT)
                       : -1;
    line[MAX_OF(size, 0)] = '\0';
    return size > 0;
}

static bool may_command(int caller) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(caller, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           (peer.uid == 0 || peer.uid == geteuid());
}

void control_answer(int caller, const char *answer) {
    send(caller, answer, strlen(answer), MSG_NOSIGNAL | MSG_DONTWAIT);
    close(caller);
}

int control_accept(int listener, enum control_verb *verb) {
    int caller = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (caller < 0)
        return -1;
    char line[CONTROL_LINE_SIZE] = "";
    bool allowed = may_command(caller);
    /* A stranger is not waited for, or any user could hold up sampling. */
    receive(caller, allowed ? REQUEST_WAIT_MILLISECONDS : 0, line);
    for (*verb = 0; allowed && *verb < CONTROL_VERB_COUNT; ++*verb)
        if (text_equal(line, control_verbs[*verb]))
            return caller;
    control_answer(caller,
                   allowed ? "it does not know that request" : "it belongs to another user");
    return -1;
}

void control_list_recorders(int_vec *pids) {
    struct buffer sockets = {0};
    file_read("/proc/self/net/unix", 256 * MIB, &sockets, NULL);
    char *prefix = name_prefix(), *pattern = xasprintf(" @%s", prefix);
    for (const char *at = buffer_text(&sockets); (at = strstr(at, pattern));) {
        at += strlen(pattern);
        int pid = (int)strtol(at, NULL, 10);
        bool known = false;
        vec_each (listed, pids)
            known |= *listed == pid;
        if (!known)
            vec_push(pids, pid);
    }
    free(pattern);
    free(prefix);
    vec_free(&sockets);
}

static bool exchange(int fd, const char *name, enum control_verb verb, char line[CONTROL_LINE_SIZE],
                     struct error *error) {
    struct sockaddr_un address;
    socklen_t size = make_address(&address, name);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, size) != 0)
        return error_system(error, errno, "cannot reach the recorder");
    send(fd, control_verbs[verb], strlen(control_verbs[verb]), MSG_NOSIGNAL);
    /* A refusal that crosses the request arrives behind a reset. */
    if (!receive(fd, ANSWER_WAIT_MILLISECONDS, line) && !receive(fd, 0, line))
        return error_set(error, "the recorder does not answer");
    return text_starts_with(line, "ok") || error_set(error, "the recorder refuses: %s", line);
}

bool control_ask(const char *name, enum control_verb verb, char answer[CONTROL_LINE_SIZE],
                 struct error *error) {
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    bool obeyed = exchange(fd, name, verb, answer, error);
    if (fd >= 0)
        close(fd);
    if (obeyed)
        memmove(answer, answer + 2, strlen(answer + 2) + 1);
    return obeyed;
}
