/* perf keeps a copy of each binary that it sampled, by build ID: in ~/.debug, or the folder that
 * PERF_BUILDID_DIR names. */
#ifndef PERCH_OBJECT_PERF_CACHE_H
#define PERCH_OBJECT_PERF_CACHE_H

/* Where the copy would be, for the caller to free; NULL without a build ID or a folder. `kind` is
 * "elf", "vdso" or "kallsyms". */
char *perf_cache_path(const char *build_id, const char *kind);

#endif
