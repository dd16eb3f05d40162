/* One event's text taken apart, and the lookups that turn it into events. Internal to src/event. */
#ifndef PERCH_EVENT_SPELLING_H
#define PERCH_EVENT_SPELLING_H

#include "event/event.h"

/* BASE[/TERMS/][:MODIFIERS] */
struct spelling {
    char *text; /* all of it */
    char *base;
    bool has_terms; /* even if there are none between the slashes */
    string_vec terms;
    char *modifiers; /* "" if none */
};

/* Takes one event from the start of `*text`, up to a comma, a brace or the end. */
bool spelling_take(const char **text, struct spelling *spelling, struct error *error);
void spelling_free(struct spelling *spelling);

/* Whether these `length` characters are all modifiers, and there is one. */
bool modifiers_are_valid(const char *text, size_t length);
/* Says that they are not, and which there are. Returns false. */
bool modifiers_fail_invalid(const char *text, struct error *error);
void modifiers_apply(const char *modifiers, struct event *event);
/* Adds modifiers to the event's name, after any that it shows already. */
void modifiers_show(const char *modifiers, struct event *event);

/* Applies NAME[=VALUE] terms: those that every event has, and those of the event's PMU. */
bool terms_apply(const string_vec *terms, struct event *event, struct error *error);

enum lookup { LOOKUP_ABSENT, LOOKUP_FOUND, LOOKUP_FAILED };

/* Adds the events that a spelling stands for, named without modifiers; the caller applies terms and
 * modifiers. Only LOOKUP_FAILED sets the error. */
typedef enum lookup event_lookup(const struct spelling *spelling, event_list *events,
                                 struct error *error);

event_lookup lookup_generic, lookup_tool, lookup_breakpoint, lookup_kprobe, lookup_uprobe,
    lookup_pmu, lookup_pmu_event, lookup_tracepoint, lookup_model;

static inline enum lookup lookup_outcome(bool succeeded) {
    return succeeded ? LOOKUP_FOUND : LOOKUP_FAILED;
}

/* Adds an event of no group, which takes over `name`. The pointer lasts until the next is added. */
struct event *event_list_add(event_list *events, char *name, uint32_t type, uint64_t config);
/* Frees the events from `count` on. */
void event_list_truncate(event_list *events, size_t count);

/* Parses rNNN or r0xNNN. */
bool raw_code_parse(const char *text, uint64_t *code);

#endif
