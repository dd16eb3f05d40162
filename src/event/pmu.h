/* Performance monitoring units as sysfs describes them. SYSFS_PATH names another root than /sys. */
#ifndef PERCH_EVENT_PMU_H
#define PERCH_EVENT_PMU_H

#include "event/event.h"

const char *sysfs_root(void);

/* These add names, in order. */
void pmu_list_all(string_vec *pmus);
/* The PMUs of the CPU's own cores: none in many virtual machines, several on a hybrid CPU. */
void pmu_list_cores(string_vec *pmus);
void pmu_list_fields(const char *pmu, string_vec *names);
void pmu_list_events(const char *pmu, string_vec *names);

bool pmu_has_cores(void);
bool pmu_is_core(const char *pmu);
/* The number that perf_event_open knows it by; false if there is no such PMU. */
bool pmu_type(const char *pmu, uint32_t *type);
/* Makes the event one of this PMU: its type, and the CPUs that have it. */
bool pmu_adopt(const char *pmu, struct event *event);
/* Makes an event that a core PMU has adopted count a generic hardware or cache event there. */
void pmu_set_generic(struct event *event, uint32_t type, uint64_t config);

/* The terms that define a named event, for the caller to free, or NULL. Gives `event` (may be NULL)
 * its scale and unit. */
char *pmu_read_event(const char *pmu, const char *name, struct event *event);
bool pmu_has_field(const char *pmu, const char *field);
/* Puts `value` into the bits that the PMU's format gives to `field`. */
bool pmu_set_field(const char *pmu, const char *field, uint64_t value, struct perf_event_attr *attr,
                   struct error *error);
/* The member named config, config1 or config2; NULL for any other name. */
__u64 *pmu_config_word(struct perf_event_attr *attr, const char *name, size_t length);

#endif
