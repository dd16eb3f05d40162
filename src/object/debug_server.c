#include "object/debug_server.h"

#include "base/text.h"
#include "os/clock.h"
#include "os/library.h"

#include <errno.h>
#include <stdatomic.h>

#define SILENCE_LIMIT (5 * SECOND)
#define TOTAL_LIMIT (120 * SECOND)

/* libdebuginfod brings libcurl and thirty more libraries, so it is loaded on demand. Its few
 * functions are declared here, and the build needs none of it. */
struct debuginfod_client;
typedef int progress_function(struct debuginfod_client *client, long done, long total);

struct debuginfod {
    struct debuginfod_client *(*debuginfod_begin)(void);
    void (*debuginfod_end)(struct debuginfod_client *client);
    void (*debuginfod_set_progressfn)(struct debuginfod_client *client, progress_function *report);
    int (*debuginfod_find_debuginfo)(struct debuginfod_client *client, const unsigned char *id,
                                     int id_size, char **path);
};

struct debug_server {
    struct debuginfod library;
    struct debuginfod_client *client;
    atomic_bool closed;
    uint64_t silence_limit, time_left;
    /* Of the download that is going on. */
    uint64_t started_at, heard_at;
    long received;
    bool timed_out;
};

/* The progress function is given only the client, and could not find the library through it. */
static _Thread_local struct debug_server *downloading;

static uint64_t seconds_in(const char *variable, uint64_t otherwise) {
    const char *text = getenv(variable);
    uint64_t seconds;
    return text && text_to_u64(text, &seconds) && seconds ? MIN_OF(seconds, INT32_MAX) * SECOND
                                                          : otherwise;
}

struct debug_server *debug_server_new(void) {
    const char *urls = getenv("DEBUGINFOD_URLS");
    if (!urls || !urls[strspn(urls, " \t\n")])
        return NULL;
    struct debug_server *server = xcalloc(1, sizeof *server);
    server->silence_limit = seconds_in("DEBUGINFOD_TIMEOUT", SILENCE_LIMIT);
    server->time_left = seconds_in("DEBUGINFOD_MAXTIME", TOTAL_LIMIT);
    return server;
}

void debug_server_free(struct debug_server *server) {
    if (server && server->client)
        server->library.debuginfod_end(server->client);
    free(server);
}

void debug_server_cancel(struct debug_server *server) {
    if (server)
        server->closed = true;
}

bool debug_server_is_usable(const struct debug_server *server) {
    return server && !server->closed;
}

/* Called at least once a second. Until bytes flow, `done` counts the calls and `total` is 0. */
static int should_stop(struct debuginfod_client *client, long done, long total) {
    struct debug_server *server = downloading;
    uint64_t now = clock_monotonic();
    if (total > 0 && done != server->received) {
        server->received = done;
        server->heard_at = now;
    }
    server->timed_out = now - server->heard_at > server->silence_limit ||
                        now - server->started_at > server->time_left;
    return server->timed_out || server->closed;
}

static bool connect_client(struct debug_server *server, struct error *error) {
    static const struct library_function functions[] = {
        LIBRARY_FUNCTION(struct debuginfod, debuginfod_begin),
        LIBRARY_FUNCTION(struct debuginfod, debuginfod_end),
        LIBRARY_FUNCTION(struct debuginfod, debuginfod_set_progressfn),
        LIBRARY_FUNCTION(struct debuginfod, debuginfod_find_debuginfo),
    };
    if (!library_load("libdebuginfod.so.1", "libdebuginfod1", functions, COUNT_OF(functions),
                      &server->library, error))
        return error_prefix(error, "DEBUGINFOD_URLS is not used");
    server->client = server->library.debuginfod_begin();
    if (!server->client)
        return error_set(error, "DEBUGINFOD_URLS is not used: the client does not start");
    server->library.debuginfod_set_progressfn(server->client, should_stop);
    return true;
}

/* A descriptor, or minus the reason. */
static int download(struct debug_server *server, const char *build_id, char **path) {
    downloading = server;
    server->started_at = server->heard_at = clock_monotonic();
    server->received = 0;
    int fd = server->library.debuginfod_find_debuginfo(server->client,
                                                       (const unsigned char *)build_id, 0, path);
    server->time_left -= MIN_OF(server->time_left, clock_monotonic() - server->started_at);
    return fd;
}

static void explain_failure(struct debug_server *server, int errnum, struct error *warning) {
    if (server->closed)
        return;
    if (server->timed_out || errnum == ETIME) {
        server->closed = true;
        error_fill(warning, 0, false,
                   "debuginfod is too slow, so some names and lines may be missing; "
                   "DEBUGINFOD_TIMEOUT and DEBUGINFOD_MAXTIME give it more seconds");
    } else if (errnum == ECONNREFUSED || errnum == EHOSTUNREACH) {
        error_fill(warning, errnum, false, "cannot reach the server in DEBUGINFOD_URLS");
    }
}

struct binary *debug_server_fetch(struct debug_server *server, const char *build_id,
                                  struct error *warning) {
    if (!debug_server_is_usable(server) || !*build_id)
        return NULL;
    if (!server->client && !connect_client(server, warning)) {
        server->closed = true;
        return NULL;
    }
    char *path = NULL;
    int fd = download(server, build_id, &path);
    if (fd < 0) {
        explain_failure(server, -fd, warning);
        return NULL;
    }
    struct binary *file = binary_open(fd, path, -1, NULL);
    free(path);
    if (file && text_equal(binary_build_id(file), build_id))
        return file;
    binary_free(file);
    error_fill(warning, 0, false, "debuginfod sent the wrong file for build ID %s", build_id);
    return NULL;
}
