#ifndef PERCH_OS_PROCESS_MEMORY_H
#define PERCH_OS_PROCESS_MEMORY_H

#include <stddef.h>
#include <stdint.h>

/* Reads another process's memory up to the first byte that cannot be read, and gives the length.
 * `id` may be any of its threads. */
size_t process_memory_read(int id, uint64_t address, void *bytes, size_t size);

#endif
