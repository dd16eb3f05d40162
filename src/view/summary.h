#ifndef PERCH_VIEW_SUMMARY_H
#define PERCH_VIEW_SUMMARY_H

#include "profile/profile.h"

/* A few lines for each event: the report's header and its hottest functions. The recording's notes
 * are left out, as the recorder has given them. */
void print_summary(FILE *out, struct profile *profile);

#endif
