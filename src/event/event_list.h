/* The events of a command line, as far as every system has them. Linux has more in event.h. */
#ifndef PERCH_EVENT_EVENT_LIST_H
#define PERCH_EVENT_EVENT_LIST_H

#include "base/error.h"
#include "base/vec.h"

struct event;
typedef VEC(struct event) event_list;

/* Adds the events of one -e argument. An unknown name is bad usage, and gets the nearest ones. */
bool event_list_parse(event_list *events, const char *text, struct error *error);
/* Puts a filter on the tracepoints from `first` on; it fails if there is none. */
bool event_list_filter(event_list *events, size_t first, const char *filter, struct error *error);
/* Has every event, or CPU time if there is none, sample user code alone or else the kernel alone.
 */
bool event_list_keep_one_mode(event_list *events, bool user, struct error *error);
void event_list_free(event_list *events);

#endif
