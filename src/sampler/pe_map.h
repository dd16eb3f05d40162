/* Mappings of PE images, with what tells their build. The recorder refuses a file of another. */
#ifndef PERCH_SAMPLER_PE_MAP_H
#define PERCH_SAMPLER_PE_MAP_H

#include "object/pe/headers.h"
#include "sampler/raw_event.h"

/* Fills in the start, size and build ID from the image that is loaded at `base`. */
bool pe_map_describe(int pid, uint64_t base, struct raw_map *map);
/* Likewise from what an event tells of its header. */
void pe_map_from_stamp(uint64_t base, struct pe_stamp stamp, struct raw_map *map);

#endif
