/* Opens the browser on a recording. */
#ifndef PERCH_CLI_BROWSE_H
#define PERCH_CLI_BROWSE_H

#include "cli/reading.h"
#include "view/report.h"

/* Stays until the user leaves. False if text is to be printed instead: there is no terminal, no
 * browser or no sample. It gathers the selections itself, and leaves them empty. */
bool browse_report(struct reading *reading, const struct report_request *request);

#endif
