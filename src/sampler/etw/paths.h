/* The kernel names files by device. */
#ifndef PERCH_SAMPLER_ETW_PATHS_H
#define PERCH_SAMPLER_ETW_PATHS_H

#include "base/buffer.h"
#include "base/cursor.h"

/* "/Device/HarddiskVolume3" is "C:", and "/SystemRoot" is "C:/Windows". */
struct etw_alias {
    char *inner, *outer;
};
typedef VEC(struct etw_alias) etw_alias_vec;

/* A path that can be opened, with forward slashes, for the caller to free. `wide` is UTF-16. */
char *etw_path(const etw_alias_vec *aliases, struct cursor wide);
void etw_aliases_free(etw_alias_vec *aliases);

#endif
