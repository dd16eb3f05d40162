/* Callers are found by the unwind tables of an ELF image, which cannot be opened on Windows. So a
 * capture is read here with a linker map, and gives each sample's function alone. */
#include "import/capture/callers.h"

void callers_begin(struct callers *callers, struct image *image, const struct capture *capture) {
    *callers = (struct callers){0};
}

enum truncation callers_walk(struct callers *callers, const struct capture_place *place) {
    return TRUNCATION_NO_UNWIND_INFO;
}

void callers_free(struct callers *callers) {
}
