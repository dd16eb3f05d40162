/* Turns repeated listings of a process's mappings into events for those that are new. */
#ifndef PERCH_SAMPLER_WATCH_CODE_MAP_H
#define PERCH_SAMPLER_WATCH_CODE_MAP_H

#include "base/map.h"
#include "sampler/raw_event.h"

/* Zeroed at first. */
struct code_map {
    struct map known;   /* hashes of the mappings in the last listing */
    uint64_t read_next; /* reading sooner would take too large a share of the time */
};

/* Takes the text of a maps file, and cuts it up. Where `just_mapped` holds, a file that was changed
 * after `time` is not taken for the one that is mapped. */
void code_map_take(struct code_map *code, int pid, char *listing, uint64_t time, bool just_mapped,
                   struct raw_sink *sink);
/* Reads the maps file through a living thread, for the caller to free. NULL if that fails, or if
 * it is too soon. */
char *code_map_read(struct code_map *code, int pid, int tid);
/* Leaves it as at first. */
void code_map_clear(struct code_map *code);

#endif
