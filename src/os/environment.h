#ifndef PERCH_OS_ENVIRONMENT_H
#define PERCH_OS_ENVIRONMENT_H

/* A variable's value, for the caller to free; or NULL. Neither what perch starts nor the system's
 * view of perch has it afterwards. To be called before there are other threads. */
char *environment_take(const char *name);

#endif
