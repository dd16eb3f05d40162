/* debuginfod serves ELF. DbgHelp asks symbol servers for PDBs by itself. */
#include "object/debug_server.h"

struct debug_server *debug_server_new(void) {
    return NULL;
}

void debug_server_free(struct debug_server *server) {
}

void debug_server_cancel(struct debug_server *server) {
}

bool debug_server_is_usable(const struct debug_server *server) {
    return false;
}

struct binary *debug_server_fetch(struct debug_server *server, const char *build_id,
                                  struct error *warning) {
    return NULL;
}
