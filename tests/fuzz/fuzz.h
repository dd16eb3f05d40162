/* What the fuzz targets share. Each fuzz_NAME.c is a program, and seeds.py has its first inputs. */
#ifndef PERCH_TESTS_FUZZ_H
#define PERCH_TESTS_FUZZ_H

#include "base/buffer.h"
#include "base/cursor.h"
#include "import/importer.h"
#include "profile/profile.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Each target defines this. */
void fuzz(struct cursor input);

/* What must hold for every input. */
#define check(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))
_Noreturn void fuzz_fail(const char *condition, const char *file, int line);

/* An input of several parts has this between them, which unlike a size survives mutation. */
#define PART_SEPARATOR "\xfa\xce\xb0\x0c"
struct cursor fuzz_next_part(struct cursor *input);

/* A nameless file that holds `contents`, at its start. */
FILE *fuzz_file(struct cursor contents);
/* The same as a descriptor, which appends. */
int fuzz_descriptor(struct cursor contents);
void fuzz_append(int fd, struct cursor contents);

struct fuzz_path {
    char text[32];
};

struct fuzz_path fuzz_path_of(FILE *file);

/* Reads every byte of a string, so that a bad pointer shows. */
void fuzz_touch(const char *text);
/* Checks what profile.h promises, and gives the number of samples. */
uint64_t fuzz_check_profile(struct profile *profile);
/* An importer refuses with a reason, or writes a recording that the reader takes whole. */
void fuzz_import(const struct importer *importer, struct cursor input, const char *image);

#endif
