/* The client's side of recorder/control.h. */
#include "libperch/internal.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 30 };

void perch_socket_name(int pid, char name[PERCH_SOCKET_NAME_SIZE]) {
    struct stat pid_namespace = {0};
    stat("/proc/self/ns/pid", &pid_namespace);
    snprintf(name, PERCH_SOCKET_NAME_SIZE, "perch-%llu-%d",
             (unsigned long long)pid_namespace.st_ino, pid);
}

static int reach(int fd, const char *name) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    size_t length = strnlen(name, sizeof address.sun_path - 1);
    memcpy(address.sun_path + 1, name, length);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
    return (int)TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&address, size));
}

static int exchange(int fd, const char *name, const char *verb) {
    if (fd < 0 || reach(fd, name) != 0)
        return errno == ECONNREFUSED ? ECONNREFUSED
                                     : perch_fail(errno, "cannot reach the recorder: %m");
    char answer[PERCH_MESSAGE_SIZE] = "";
    TEMP_FAILURE_RETRY(send(fd, verb, strlen(verb), MSG_NOSIGNAL));
    /* A refusal that crosses the request arrives behind a reset. */
    ssize_t size = TEMP_FAILURE_RETRY(recv(fd, answer, sizeof answer - 1, 0));
    if (size < 0 && errno == EAGAIN)
        return perch_fail(ETIMEDOUT, "the recorder does not answer");
    if (size <= 0 && recv(fd, answer, sizeof answer - 1, MSG_DONTWAIT) <= 0)
        return ECONNREFUSED;
    return strncmp(answer, "ok", 2) == 0 ? 0 : perch_fail(EIO, "the recorder refuses: %s", answer);
}

int perch_ask(const char *socket_name, const char *verb) {
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    int result = exchange(fd, socket_name, verb);
    if (fd >= 0)
        close(fd);
    return result;
}
