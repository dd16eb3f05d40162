/* The file system as another process sees it, and the files that it writes there for profilers.
 * The process is not trusted, and may be gone. */
#ifndef PERCH_OS_PROCESS_VIEW_H
#define PERCH_OS_PROCESS_VIEW_H

#include "base/buffer.h"
#include "base/error.h"
#include "os/file_facts.h"

struct process_view {
    int pid;
    int inner_pid; /* as it knows itself */
    int root;      /* held open, so that a container's files outlast its processes */
    uint32_t uid, effective_uid;
    uint64_t born;        /* since 1970 */
    uint64_t start_ticks; /* 0 if it was gone before it could be asked */
    bool began_as_root;   /* when it was first looked at */
};

/* Views the process that had `pid` at the monotonic time `alive_at`. If it is gone, it is taken to
 * have begun then, and to have been like `relative` (may be NULL) or else like perch. */
void process_view_open(struct process_view *view, int pid, uint64_t alive_at,
                       const struct process_view *relative);
void process_view_close(struct process_view *view);
bool process_view_is_alive(const struct process_view *view);
/* The words of "cmdline" or "environ". False if it is gone. */
bool process_view_words(const struct process_view *view, const char *entry, string_vec *words);
/* Its working folder, for the caller to free; NULL if it is gone. */
char *process_view_folder(const struct process_view *view);

/* Opens a regular file that is the process's user's or root's, and no link. Else gives -1, and the
 * error's errnum is ENOENT if there is none. */
int process_view_open_file(struct process_view *view, const char *path, struct error *error);
/* The same for the file that is mapped at a range, which may have no name any more. Needs root. */
int process_view_open_mapped(struct process_view *view, uint64_t start, uint64_t end);
bool process_view_list(const struct process_view *view, const char *folder, string_vec *names);
/* Deletes a file that process_view_open_file would open, unless it is older than the process, or
 * is root's and the process is not. */
void process_view_delete(struct process_view *view, const char *path);
/* Whether a time since 1970 lies before the process began, by more than the clocks may be off. */
bool process_view_is_younger(const struct process_view *view, uint64_t time);

enum file_hold { HOLD_NONE, HOLD_WRITING, HOLD_APPENDING };

/* How the process has a file open. */
enum file_hold process_view_hold(const struct process_view *view, const struct file_facts *file);

/* When a file was made, since 1970; 0 if the file system does not say. */
uint64_t file_birth_time(int fd);
/* Whether a process with perch's rights can make files in a folder. */
bool folder_is_writable(const char *path);
/* Whether there is something at a path that belongs to a user other than perch's. */
bool path_is_foreign(const char *path);

/* The file system stamps files by a clock that lags by up to this many nanoseconds. */
uint64_t file_clock_lag(void);

#endif
