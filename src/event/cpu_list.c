#include "base/text.h"
#include "event/target.h"
#include "os/file.h"
#include "os/host.h"

#include <ctype.h>

enum { MOST_CPUS = 1 << 16 };

static bool take_cpu(const char **text, long *cpu) {
    if (!isdigit((unsigned char)**text))
        return false;
    *cpu = strtol(*text, (char **)text, 10);
    return *cpu < MOST_CPUS;
}

static bool take_range(const char **text, int_vec *cpus) {
    long first;
    if (!take_cpu(text, &first))
        return false;
    long last = first;
    if (**text == '-' && (++*text, !take_cpu(text, &last)))
        return false;
    for (long cpu = first; cpu <= last; cpu++)
        vec_push(cpus, (int)cpu);
    return first <= last;
}

static int compare_cpus(const void *a, const void *b) {
    return ORDER_OF(*(const int *)a, *(const int *)b);
}

static void sort_without_repeats(int_vec *cpus) {
    vec_sort(cpus, compare_cpus);
    size_t kept = 0;
    vec_each (cpu, cpus)
        if (!kept || *cpu != cpus->items[kept - 1])
            cpus->items[kept++] = *cpu;
    cpus->count = kept;
}

bool cpu_list_parse(const char *text, int_vec *cpus, struct error *error) {
    for (const char *next = text; take_range(&next, cpus); next++) {
        if (!*next) {
            sort_without_repeats(cpus);
            return true;
        }
        if (*next != ',')
            break;
    }
    return error_usage(error, "'%s' is not a list of CPUs such as 0-3,8", text);
}

void cpu_list_online(int_vec *cpus) {
    char *line = file_read_line("/sys/devices/system/cpu/online");
    if (!line || !cpu_list_parse(line, cpus, NULL))
        for (long cpu = 0, count = host_facts().cpu_count; cpu < count; cpu++)
            vec_push(cpus, (int)cpu);
    free(line);
}

bool cpu_list_has(const int_vec *cpus, int cpu) {
    return cpus->count && bsearch(&cpu, cpus->items, cpus->count, sizeof cpu, compare_cpus);
}

char *cpu_list_text(const int_vec *cpus) {
    struct buffer text = {0};
    for (size_t first = 0, last = 0; first < cpus->count; first = ++last) {
        while (last + 1 < cpus->count && cpus->items[last + 1] == cpus->items[last] + 1)
            last++;
        buffer_printf(&text, "%s%d", first ? "," : "", cpus->items[first]);
        if (last > first)
            buffer_printf(&text, "-%d", cpus->items[last]);
    }
    return buffer_text(&text);
}
