/* The setters that report and top share, for a struct report_request. */
#ifndef PERCH_CLI_TABLE_OPTIONS_H
#define PERCH_CLI_TABLE_OPTIONS_H

#include "cli/options.h"

option_setter option_children, option_no_children;

#define SORT_OPTION_HELP                                                                     \
    "a row for each combination of comm, pid, tid, cpu, state, host, dso, symbol, srcfile, " \
    "srcline and address (default: symbol,dso)"

#endif
