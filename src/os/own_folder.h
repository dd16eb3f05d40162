/* Folders that only this user can write to, and that one process at a time works in. */
#ifndef PERCH_OS_OWN_FOLDER_H
#define PERCH_OS_OWN_FOLDER_H

#include "base/error.h"

/* perch/NAME where this user's programs keep their state, for the caller to free; or NULL. */
char *own_folder_usual(const char *name);
/* Makes it, with its parents. One that is there already must be closed to others' writing. */
bool own_folder_make(const char *path, struct error *error);
/* A descriptor that holds the folder until it is closed or the process ends. Else -1, with errno at
 * EAGAIN if another process holds it. */
int own_folder_hold(const char *path);
/* Accepts -1. */
void own_folder_release(int hold);

#endif
