/* Unwinds the stack snapshots of a capture by the tables in the firmware's ELF file. */
#ifndef PERCH_IMPORT_CAPTURE_CALLERS_H
#define PERCH_IMPORT_CAPTURE_CALLERS_H

#include "import/capture/image.h"
#include "unwind/cfi.h"

struct callers {
    struct walk walk; /* its frames are the result */

    struct image *image;
    const struct capture *capture;
    struct cfi_source *tables;
    struct code_finder finder;
    struct stepper stepper;
    struct code_range range;
    uint32_t root; /* the function of the task in hand */
};

/* `image` must be an ELF file. `callers` must not move afterwards. */
void callers_begin(struct callers *callers, struct image *image, const struct capture *capture);
/* Walks from the snapshot's registers, and returns why that did not reach the root. */
enum truncation callers_walk(struct callers *callers, const struct capture_place *place);
/* Accepts a zeroed one. */
void callers_free(struct callers *callers);

#endif
