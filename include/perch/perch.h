/* libperch: a program profiles just one phase of itself.
 *
 * The work is done by `perch record`, which runs beside the program as a helper that the program's
 * own wait calls never see. If the program was started by `perch record --paused`, there is no
 * helper: these calls switch that recording, and the options are not used.
 *
 * No function prints, exits, aborts, changes errno or keeps a file descriptor. Those that return an
 * int give 0, or an errno value whose explanation is in perch_last_error. All take a NULL profiler,
 * so that a program can go on without profiling if perch_open fails. They may be called from any
 * thread, but not from a signal handler or DllMain. On Windows, strings are UTF-8. */
#ifndef PERCH_PERCH_H
#define PERCH_PERCH_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#if !defined(_WIN32)
#define PERCH_API __attribute__((visibility("default")))
#elif defined(PERCH_BUILDING_DLL)
#define PERCH_API __declspec(dllexport)
#else
#define PERCH_API
#endif

struct perch;

enum perch_flags {
    PERCH_WALL = 1 << 0,    /* real time: count the time that threads wait, too */
    PERCH_CHILDREN = 1 << 1 /* take in child processes; only if no threads are chosen */
};

/* Zero or NULL in any field but the first gives the default. */
struct perch_options {
    size_t size;          /* sizeof(struct perch_options), so that later versions can add fields */
    const char *output;   /* "perch.data"; the file before is kept with ".old" added */
    unsigned frequency;   /* samples a second; 997, or what the sampler can do */
    unsigned flags;       /* of enum perch_flags */
    const int *threads;   /* the threads to sample, by perch_thread_id; all, also future ones */
    size_t thread_count;  /* how many `threads` there are */
    const char *sampler;  /* as for --sampler; the best that works */
    const char *recorder; /* the perch program; the one installed with this library, or on PATH */
};

/* Gets ready to sample, and returns once perch_start would take effect at once. `options` may be
 * NULL, and is not used afterwards. Gives NULL on failure. */
PERCH_API struct perch *perch_open(const struct perch_options *options);

/* Switch sampling on and off, any number of times; all stretches go into the one recording. They do
 * not nest, and return once the recorder has acted. */
PERCH_API int perch_start(struct perch *profiler);
PERCH_API int perch_stop(struct perch *profiler);

/* Returns once all samples so far are in the file, which can then be read while recording goes on.
 */
PERCH_API int perch_save(struct perch *profiler);

/* Stops sampling, completes the file and frees the profiler, which no other thread may be using. In
 * the child of a fork it only frees. If the program ends without it, even by a crash, the helper
 * completes the file by itself. */
PERCH_API int perch_close(struct perch *profiler);

/* The calling thread's id, as gettid or GetCurrentThreadId gives it. */
PERCH_API int perch_thread_id(void);

/* One line on the calling thread's last failure; "" if there was none. */
PERCH_API const char *perch_last_error(void);

#ifdef __cplusplus
}
#endif

#endif
