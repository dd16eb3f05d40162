/* Finds the files on this machine that hold what was stripped from a binary. They are binaries of
 * their own, for the caller to binary_free. */
#ifndef PERCH_OBJECT_DEBUG_FILE_H
#define PERCH_OBJECT_DEBUG_FILE_H

#include "base/vec.h"
#include "object/binary.h"

/* Folders to search before /usr/lib/debug, joined by colons; for PDBs, by semicolons. */
#define DEBUG_FOLDERS_VARIABLE "PERCH_DEBUG_DIRS"

/* Any ELF file, whatever it is; NULL if there is none. */
struct binary *debug_file_open_path(const char *path);
/* The separate debug file, by build ID or debug link; or NULL. If the one that the link names is of
 * another build, `mismatch` (may be NULL) says so; otherwise it is left alone. */
struct binary *debug_file_open(const struct binary *binary, struct error *mismatch);
/* The symbol table that is packed into .gnu_debugdata, or NULL. */
struct binary *debug_file_unpack_embedded(const struct binary *binary);

/* dwz moves what several debug files share into a supplement. */
struct supplement_link {
    char *path, *id; /* for the caller to free */
};

/* False if `debug` has no supplement. */
bool debug_file_supplement_link(const struct binary *debug, struct supplement_link *link);
/* NULL if it is not found. `debug` is the debug file of `binary`, or `binary` itself. */
struct binary *debug_file_open_supplement(const struct binary *binary, const struct binary *debug,
                                          const struct supplement_link *link);

/* Adds the places where a file that belongs with `binary` may have been put under `name`. */
void debug_file_add_places(const struct binary *binary, const char *name, string_vec *paths);

#endif
