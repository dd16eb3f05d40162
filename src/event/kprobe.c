/* kprobe:FUNCTION[+OFFSET] and kretprobe:FUNCTION. They last as long as their descriptors. */
#include "base/text.h"
#include "event/nearest.h"
#include "event/pmu.h"
#include "event/spelling.h"
#include "os/file.h"

/* Each line is "ADDRESS KIND NAME", with a tab and the module after it if there is one. */
static void list_kernel_functions(string_vec *names) {
    struct buffer contents = {0};
    file_read("/proc/kallsyms", 256 << 20, &contents, NULL);
    for (char *rest = buffer_text(&contents), *line; (line = strsep(&rest, "\n"));) {
        const char *kind = strchr(line, ' ');
        if (kind && kind[1] && strchr("tTwW", kind[1]) && kind[2] == ' ')
            vec_push(names, xstrndup(kind + 3, strcspn(kind + 3, "\t")));
    }
    vec_free(&contents);
}

static bool check_function(const char *function, struct error *error) {
    string_vec names = {0};
    list_kernel_functions(&names);
    bool known = !names.count; /* without the list, the kernel will judge */
    vec_each (name, &names)
        known |= text_equal(*name, function);
    if (!known) {
        char *advice = nearest_advice(function, &names, "; it may have been inlined");
        error_fill(error, 0, true, "the kernel has no function '%s'%s", function, advice);
        free(advice);
    }
    string_vec_free(&names);
    return known;
}

static bool set_probe(struct event *event, const char *place, bool on_return, struct error *error) {
    size_t length = strcspn(place, "+");
    uint64_t offset = 0;
    if (!length || (place[length] && !text_to_u64(place + length + 1, &offset)))
        return error_usage(error, "a kernel probe is kprobe:FUNCTION[+OFFSET]");
    if (!pmu_adopt("kprobe", event))
        return error_set(error, "this kernel was built without kprobes (CONFIG_KPROBE_EVENTS)");
    event->probe = xstrndup(place, length);
    event->attr.kprobe_func = (uintptr_t)event->probe;
    event->attr.probe_offset = offset;
    return check_function(event->probe, error) &&
           (!on_return || pmu_set_field("kprobe", "retprobe", 1, &event->attr, error));
}

enum lookup lookup_kprobe(const struct spelling *spelling, event_list *events,
                          struct error *error) {
    bool on_return = text_starts_with(spelling->base, "kretprobe:");
    if (!on_return && !text_starts_with(spelling->base, "kprobe:"))
        return LOOKUP_ABSENT;
    const char *place = spelling->base + strcspn(spelling->base, ":") + 1;
    struct event *event = event_list_add(events, xstrdup(spelling->base), 0, 0);
    return lookup_outcome(set_probe(event, place, on_return, error));
}
