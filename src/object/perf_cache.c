#include "object/perf_cache.h"

#include "base/alloc.h"

#include <string.h>

char *perf_cache_path(const char *build_id, const char *kind) {
    const char *chosen = getenv("PERF_BUILDID_DIR"), *folder = chosen ? chosen : getenv("HOME");
    if (!folder || strlen(build_id) <= 2)
        return NULL;
    return xasprintf("%s%s/.build-id/%.2s/%s/%s", folder, chosen ? "" : "/.debug", build_id,
                     build_id + 2, kind);
}
