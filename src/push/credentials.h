/* One line: a bearer token, or USER:PASSWORD for basic authentication. No error quotes it. */
#ifndef PERCH_PUSH_CREDENTIALS_H
#define PERCH_PUSH_CREDENTIALS_H

#include "base/error.h"

/* Zeroed for none. */
struct credentials {
    char *secret;
    char *header; /* the value of Authorization */
};

/* These leave `credentials` as they were on failure. */
bool credentials_read_file(struct credentials *credentials, const char *path, struct error *error);
/* Also takes the variable out of the environment. True if it is not set. */
bool credentials_take_variable(struct credentials *credentials, const char *name,
                               struct error *error);
/* Whether a server's text has any part of them in it. */
bool credentials_show_in(const struct credentials *credentials, const char *text);
void credentials_free(struct credentials *credentials);

#endif
