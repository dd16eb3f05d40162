/* An ELF or PE file, held open so that it survives deletion. A binary never changes once opened, so
 * any thread may use it. Sections are read, not mapped: a file that is overwritten in place must
 * not bring perch down, nor lend it new names. */
#ifndef PERCH_OBJECT_BINARY_H
#define PERCH_OBJECT_BINARY_H

#include "base/arch.h"
#include "base/error.h"

#include <stdint.h>

#define ELF_MAGIC "\177ELF"
enum { ELF_MAGIC_SIZE = 4 };

struct binary;
struct object_format;
struct stepper;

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
/* NULL and 0 for a file. */
const uint8_t *binary_image(const struct binary *binary, size_t *size);
/* -1 for an image in memory. */
int binary_fd(const struct binary *binary);

const struct object_format *binary_format(const struct binary *binary);

/* Steps through its code by its unwind tables, for one thread at a time. The binary must outlive
 * it. */
struct stepper *binary_stepper_new(const struct binary *binary);
/* False once the file has been written to. Ask after reading, and trust nothing read if so. */
bool binary_is_unchanged(const struct binary *binary);

/* For code mapped at `start` from `size` bytes at `file_offset`: what to subtract from an address
 * to get the address as linked, which in a PE file is relative to the image's base. */
bool binary_bias(const struct binary *binary, uint64_t start, uint64_t size, uint64_t file_offset,
                 uint64_t *bias);
/* Reads at an address as linked; false unless all of it is in the file. */
bool binary_read(const struct binary *binary, uint64_t address, void *bytes, size_t size);
/* Likewise at an offset in the file. */
bool binary_read_file(const struct binary *binary, uint64_t offset, void *bytes, size_t size);
uint64_t binary_file_size(const struct binary *binary);
/* The most that its compressed parts may unpack to. A file that claims more is not opened. */
uint64_t binary_unpacked_limit(const struct binary *binary);

#endif
