#include "cli/table_options.h"

#include "view/report.h"

bool option_children(void *field, const char *value, struct error *error) {
    struct report_request *request = field;
    request->order = ORDER_BY_TOTAL;
    request->no_totals = false;
    return true;
}

bool option_no_children(void *field, const char *value, struct error *error) {
    struct report_request *request = field;
    request->order = ORDER_BY_SELF;
    request->no_totals = true;
    return true;
}
