/* An ELF file, held open so that it survives deletion. A binary never changes once opened, so any
 * thread may use it; each takes an Elf handle of its own. Sections are read, not mapped: a file
 * that is overwritten in place must not bring perch down, nor lend it new names. */
#ifndef PERCH_OBJECT_BINARY_H
#define PERCH_OBJECT_BINARY_H

#include "base/arch.h"
#include "base/error.h"

#include <libelf.h>
#include <stdint.h>

struct binary;

/* Takes over `fd`, also on failure, and `root_fd` likewise. `path` is the file's name as its
 * process sees it, and `root_fd` that process's root folder if it is not ours, else -1. */
struct binary *binary_open(int fd, const char *path, int root_fd, struct error *error);
/* Copies an image that is in memory, such as the vDSO. */
struct binary *binary_from_memory(const void *image, size_t size, const char *name,
                                  struct error *error);
/* Accepts NULL. */
void binary_free(struct binary *binary);

const char *binary_path(const struct binary *binary);
/* What to put before a path to see it as the binary's process does; "" if it shares our root. */
const char *binary_root(const struct binary *binary);
/* In hexadecimal; "" if it has none. */
const char *binary_build_id(const struct binary *binary);
enum arch binary_arch(const struct binary *binary);
uint64_t binary_entry(const struct binary *binary);
/* Whether it asks for a dynamic linker. */
bool binary_is_dynamic(const struct binary *binary);
/* NULL and 0 for a file. */
const uint8_t *binary_image(const struct binary *binary, size_t *size);
/* -1 for an image in memory. */
int binary_fd(const struct binary *binary);

/* A new handle for the caller to elf_end, or NULL. */
Elf *binary_begin_elf(const struct binary *binary);
/* False once the file has been written to. Ask after reading, and trust nothing read if so. */
bool binary_is_unchanged(const struct binary *binary);

/* For code mapped at `start` from `size` bytes at `file_offset`: what to subtract from an address
 * to get the address as linked. */
bool binary_bias(const struct binary *binary, uint64_t start, uint64_t size, uint64_t file_offset,
                 uint64_t *bias);
/* Reads at an address as linked; false unless all of it is in the file. */
bool binary_read(const struct binary *binary, uint64_t address, void *bytes, size_t size);

#endif
