/* The argument of -e. Nothing is opened. */
#include "fuzz.h"

#include "event/catalog.h"
#include "event/event.h"

/* The linker puts this in place of the function that suggests names, which reads thousands of them
 * and would take all the time. */
bool __wrap_catalog_fail_unknown(const char *name, bool has_terms, struct error *error);  // NOLINT
bool __wrap_catalog_fail_unknown(const char *name, bool has_terms, struct error *error) { // NOLINT
    return error_usage(error, "unknown event '%s'", name);
}

void fuzz(struct cursor input) {
    char *text = xstrndup(input.left ? (const char *)input.next : "", input.left);
    event_list events = {0};
    struct error error = {0};
    /* An unknown kernel function costs a reading of all the kernel's names. */
    if (!strstr(text, "kprobe:") && !strstr(text, "kretprobe:")) {
        check(event_list_parse(&events, text, &error) ? events.count : (size_t)*error.message);
        vec_each (event, &events) {
            fuzz_touch(event->name);
            check(event->leader <= (size_t)(event - events.items));
        }
    }
    event_list_free(&events);
    free(text);
}
