#include "event/pmu.h"

#include "base/text.h"
#include "event/target.h"
#include "os/file.h"

#include <inttypes.h>
#include <strings.h>

#define DEVICES "%s/bus/event_source/devices"

/* Above this bit, a generic event's config holds the type of the PMU that is to count it. */
enum { PMU_TYPE_SHIFT = 32 };

const char *sysfs_root(void) {
    const char *root = secure_getenv("SYSFS_PATH");
    return root && *root ? root : "/sys";
}

static char *read_file(const char *pmu, const char *folder, const char *name, const char *suffix) {
    return file_read_line(DEVICES "/%s/%s/%s%s", sysfs_root(), pmu, folder, name, suffix);
}

static bool has_file(const char *pmu, const char *folder, const char *name) {
    char *line = read_file(pmu, folder, name, "");
    bool found = line != NULL;
    free(line);
    return found;
}

static int compare_names(const void *a, const void *b) {
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

static void list_folder(const char *pmu, const char *folder, bool (*wanted)(const char *name),
                        string_vec *names) {
    char *path = xasprintf(DEVICES "/%s/%s", sysfs_root(), pmu, folder);
    string_vec all = {0};
    file_list_folder(path, &all);
    vec_sort(&all, compare_names);
    vec_each (name, &all)
        if (!wanted || wanted(*name))
            vec_push(names, xstrdup(*name));
    string_vec_free(&all);
    free(path);
}

void pmu_list_all(string_vec *pmus) {
    list_folder(".", ".", NULL, pmus);
}

bool pmu_is_core(const char *pmu) {
    return text_equal(pmu, "cpu") || has_file(pmu, ".", "cpus");
}

void pmu_list_cores(string_vec *pmus) {
    list_folder(".", ".", pmu_is_core, pmus);
}

void pmu_list_fields(const char *pmu, string_vec *names) {
    list_folder(pmu, "format", NULL, names);
}

static bool is_event_file(const char *name) {
    return !text_ends_with(name, ".scale") && !text_ends_with(name, ".unit") &&
           !text_ends_with(name, ".per-pkg") && !text_ends_with(name, ".snapshot");
}

void pmu_list_events(const char *pmu, string_vec *names) {
    list_folder(pmu, "events", is_event_file, names);
}

bool pmu_type(const char *pmu, uint32_t *type) {
    char *line = read_file(pmu, ".", "type", "");
    uint64_t number = 0;
    bool found = line && text_to_u64(line, &number) && number <= UINT32_MAX;
    *type = (uint32_t)number;
    free(line);
    return found;
}

static bool read_cpus(const char *pmu, const char *file, int_vec *cpus) {
    char *line = read_file(pmu, ".", file, "");
    bool found = line && cpu_list_parse(line, cpus, NULL);
    free(line);
    return found;
}

static size_t count_core_types(void) {
    string_vec cores = {0};
    pmu_list_cores(&cores);
    size_t count = cores.count;
    string_vec_free(&cores);
    return count;
}

bool pmu_has_cores(void) {
    return count_core_types() > 0;
}

bool pmu_adopt(const char *pmu, struct event *event) {
    uint32_t type;
    if (!pmu_type(pmu, &type))
        return false;
    event->attr.type = type;
    event->pmu = xstrdup(pmu);
    if (pmu_is_core(pmu))
        event->on_core_type = count_core_types() > 1 && read_cpus(pmu, "cpus", &event->cpus);
    else
        event->whole_cpus = read_cpus(pmu, "cpumask", &event->cpus);
    return true;
}

/* Before Linux 6.6, Arm's PMUs take no generic event that is addressed to one of them. */
static bool set_arm_equivalent(struct event *event, uint32_t type, uint64_t config) {
    enum { ARM_INSTRUCTIONS = 0x08, ARM_CYCLES = 0x11 };
    if (!text_starts_with(event->pmu, "armv") || type != PERF_TYPE_HARDWARE ||
        config > PERF_COUNT_HW_INSTRUCTIONS)
        return false;
    event->attr.config = config == PERF_COUNT_HW_CPU_CYCLES ? ARM_CYCLES : ARM_INSTRUCTIONS;
    return true;
}

void pmu_set_generic(struct event *event, uint32_t type, uint64_t config) {
    event->generic = (struct event_code){true, type, config};
    if (event->on_core_type && set_arm_equivalent(event, type, config))
        return;
    uint64_t address = event->on_core_type ? (uint64_t)event->attr.type << PMU_TYPE_SHIFT : 0;
    event->attr.type = type;
    event->attr.config = config | address;
}

static void read_scale_and_unit(const char *pmu, const char *name, struct event *event) {
    char *scale = read_file(pmu, "events", name, ".scale");
    if (!scale || !text_to_double(scale, &event->scale))
        event->scale = 1;
    free(scale);
    free(event->unit);
    event->unit = read_file(pmu, "events", name, ".unit");
}

char *pmu_read_event(const char *pmu, const char *name, struct event *event) {
    string_vec names = {0};
    pmu_list_events(pmu, &names);
    char *definition = NULL;
    vec_each (known, &names) {
        if (!definition && strcasecmp(*known, name) == 0) {
            definition = read_file(pmu, "events", *known, "");
            if (event)
                read_scale_and_unit(pmu, *known, event);
        }
    }
    string_vec_free(&names);
    return definition;
}

bool pmu_has_field(const char *pmu, const char *field) {
    return has_file(pmu, "format", field);
}

__u64 *pmu_config_word(struct perf_event_attr *attr, const char *name, size_t length) {
    static const char *const names[] = {"config", "config1", "config2"};
    __u64 *words[] = {&attr->config, &attr->config1, &attr->config2};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strlen(names[i]) == length && strncmp(name, names[i], length) == 0)
            return words[i];
    return NULL;
}

/* The value's bits go to the listed positions, lowest first. False if some are left over. */
static bool deposit(uint64_t value, const int_vec *bits, __u64 *word) {
    vec_each (bit, bits) {
        *word = (*word & ~(UINT64_C(1) << *bit)) | (value & 1) << *bit;
        value >>= 1;
    }
    return value == 0;
}

bool pmu_set_field(const char *pmu, const char *field, uint64_t value, struct perf_event_attr *attr,
                   struct error *error) {
    /* Such as "config:0-7,32-35", where the bits are listed as CPUs are. */
    char *format = read_file(pmu, "format", field, "");
    const char *colon = format ? strchr(format, ':') : NULL;
    __u64 *word = colon ? pmu_config_word(attr, format, (size_t)(colon - format)) : NULL;
    int_vec bits = {0};
    bool set;
    if (!word || !cpu_list_parse(colon + 1, &bits, NULL) || !bits.count || vec_last(&bits) > 63)
        set = error_set(error, "%s's field %s has a format that perch does not know", pmu, field);
    else
        set = deposit(value, &bits, word) ||
              error_usage(error, "%s=%#" PRIx64 " does not fit in its %zu bit%s", field, value,
                          bits.count, bits.count > 1 ? "s" : "");
    vec_free(&bits);
    free(format);
    return set;
}
