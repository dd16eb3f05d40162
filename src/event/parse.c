#include "base/text.h"
#include "event/event.h"
#include "event/generic.h"

bool event_list_parse(event_list *events, const char *text, struct error *error) {
    string_vec names = {0};
    text_split(text, ',', &names);
    bool parsed = names.count || error_usage(error, "the list of events is empty");
    for (size_t i = 0; parsed && i < names.count; i++) {
        struct event event = {.attr.size = sizeof event.attr, .leader = events->count, .scale = 1};
        parsed = generic_find(names.items[i], &event.attr) ||
                 error_usage(error, "unknown event '%s'", names.items[i]);
        event.counts_time =
            event.attr.type == PERF_TYPE_SOFTWARE && event.attr.config <= PERF_COUNT_SW_TASK_CLOCK;
        if (parsed) {
            event.name = xstrdup(names.items[i]);
            vec_push(events, event);
        }
    }
    string_vec_free(&names);
    return parsed;
}
