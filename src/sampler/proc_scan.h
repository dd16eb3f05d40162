/* Raw events for what was there before a sampler began, read from /proc. */
#ifndef PERCH_SAMPLER_PROC_SCAN_H
#define PERCH_SAMPLER_PROC_SCAN_H

#include "event/target.h"
#include "sampler/raw_event.h"

/* A RAW_MAP for each executable mapping. False if the process is gone or may not be read. */
bool scan_mappings(int pid, uint64_t time, struct raw_sink *sink);
/* The same for the text of a maps file, which is cut up on the way. */
void scan_mappings_text(char *text, int pid, uint64_t time, struct raw_sink *sink);
/* The names of the tasks, and the mappings of their processes. */
void scan_tasks(const task_list *tasks, uint64_t time, struct raw_sink *sink);
void scan_kernel_modules(uint64_t time, struct raw_sink *sink);

#endif
