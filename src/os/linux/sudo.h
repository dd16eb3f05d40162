#ifndef PERCH_OS_LINUX_SUDO_H
#define PERCH_OS_LINUX_SUDO_H

#include <stdbool.h>
#include <sys/types.h>

/* Whether perch runs as root because `user` ran sudo. */
bool user_ran_sudo(uid_t user);

#endif
