/* CPU time is the only event, and a list that means it is empty. */
#include "event/event_list.h"

#include "base/text.h"

bool event_list_parse(event_list *events, const char *text, struct error *error) {
    return text_equal(text, "cpu-clock") || text_equal(text, "task-clock") ||
           error_usage(error, "Windows has no event '%s': perch samples cpu-clock here", text);
}

bool event_list_filter(event_list *events, size_t first, const char *filter, struct error *error) {
    return error_usage(error, "Windows has no tracepoints");
}

bool event_list_keep_one_mode(event_list *events, bool user, struct error *error) {
    return error_usage(error, "--all-%s is not available on Windows; the sys column has the split",
                       user ? "user" : "kernel");
}

void event_list_free(event_list *events) {
}
