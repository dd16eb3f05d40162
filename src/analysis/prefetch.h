/* Asks for memory that will be needed soon. These are macros because GCC drops the calls of a
 * function that does nothing else. */
#ifndef PERCH_ANALYSIS_PREFETCH_H
#define PERCH_ANALYSIS_PREFETCH_H

/* What is no larger than a cache line may still lie across two. */
#define PREFETCH_SPAN(first, last) (__builtin_prefetch(first), __builtin_prefetch(last))
#define PREFETCH(object) PREFETCH_SPAN(object, (const char *)((object) + 1) - 1)

/* How many items ahead a tight loop asks. Processors drop requests that come many more at once. */
enum { PREFETCH_DISTANCE = 32 };

#endif
