/* Other processes and their threads, by handle. */
#ifndef PERCH_OS_WINDOWS_PROCESS_H
#define PERCH_OS_WINDOWS_PROCESS_H

#include "os/windows/win32.h"

/* Opens an x64 process to read its memory and list its threads. Otherwise NULL, and the error says
 * what would help; its errnum is ESRCH if the process has ended. */
HANDLE process_open_to_sample(int pid, struct error *error);
/* Reads up to the first byte that cannot be read, and gives the length. */
size_t process_read(HANDLE process, uint64_t address, void *bytes, size_t size);
/* The path of its program, for the caller to free; NULL if that cannot be had. */
char *process_program(HANDLE process);
/* The name that the thread was given, for the caller to free; or NULL. */
char *thread_description(HANDLE thread);

/* The job that holds a command of child_prepare with its descendants, for the caller to close; or
 * NULL. */
HANDLE command_job_open(int pid);

static inline bool handle_is_signalled(HANDLE handle) {
    return WaitForSingleObject(handle, 0) == WAIT_OBJECT_0;
}

#endif
