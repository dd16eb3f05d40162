/* Debug files from the debuginfod servers in DEBUGINFOD_URLS. One handle serves all binaries, so
 * that a server that does not answer is waited for only once. */
#ifndef PERCH_OBJECT_DEBUG_SERVER_H
#define PERCH_OBJECT_DEBUG_SERVER_H

#include "object/binary.h"

struct debug_server;

/* NULL unless the variable is set. Loads and asks nothing yet. */
struct debug_server *debug_server_new(void);
/* These three accept NULL. */
void debug_server_free(struct debug_server *server);
/* From any thread: ends a download within a second, and refuses more. */
void debug_server_cancel(struct debug_server *server);
bool debug_server_is_usable(const struct debug_server *server);

/* The debug file with that build ID, for the caller to binary_free; or NULL. Trouble that the user
 * should hear of goes in `warning`, which is otherwise left alone. For one thread at a time. */
struct binary *debug_server_fetch(struct debug_server *server, const char *build_id,
                                  struct error *warning);

#endif
