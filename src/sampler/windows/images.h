/* The programs and DLLs in a process. Windows tells only a debugger of them, so its loader's list
 * is read from outside, again and again. */
#ifndef PERCH_SAMPLER_WINDOWS_IMAGES_H
#define PERCH_SAMPLER_WINDOWS_IMAGES_H

#include "os/windows/win32.h"
#include "sampler/raw_event.h"

struct image {
    uint64_t entry; /* the address of the loader's record */
    uint64_t base, size;
    uint32_t stamp;
    char *path; /* NULL for code that has no file */
};
typedef VEC(struct image) image_vec;

struct images {
    HANDLE process;
    int pid;
    struct raw_sink *sink;
    /* All that was loaded before this time has been told. Samples after it must be held back, as
     * what is found next is told as of then. */
    uint64_t settled;
    uint64_t changed_at, walked_at;
    uint64_t list; /* the address of the list's head; 0 before the loader has made it */
    image_vec loaded, anonymous;
};

/* Emits what has changed, and moves `settled` on unless the list could not be read just now. */
void images_check(struct images *images);
/* For the pc of a sample: tells of the code that is there, if that is news. */
void images_cover(struct images *images, uint64_t pc);
void images_free(struct images *images);

#endif
