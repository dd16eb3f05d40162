/* The agent is in a program's environment only from exec to its own constructor. */
#include "sampler/signal/agent/agent.h"

#include <elf.h>

#define PRELOAD_VARIABLE "LD_PRELOAD"

static const char *value_of(const char *entry, const char *name) {
    size_t length = strlen(name);
    return memcmp(entry, name, length) == 0 && entry[length] == '=' ? entry + length + 1 : NULL;
}

/* The last one counts, for the dynamic linker. */
const char *environment_find(char *const *environment, const char *name) {
    const char *found = NULL;
    for (; environment && *environment; environment++)
        found = value_of(*environment, name) ? value_of(*environment, name) : found;
    return found;
}

/* The agent comes last in the list. False if it was alone there. */
static bool cut_agent_off(char *list) {
    char *end = list + strlen(list);
    while (end > list && *--end != ':')
        continue;
    bool has_others = *end == ':';
    *end = '\0';
    return has_others;
}

const char *environment_clean(char **environment) {
    const char *area = environment_find(environment, AREA_VARIABLE);
    char *list = (char *)environment_find(environment, PRELOAD_VARIABLE);
    if (!area || !list)
        return NULL;
    const char *unwanted_list = cut_agent_off(list) ? NULL : list;
    char **kept = environment, **next = environment;
    for (; *next; next++)
        if (!value_of(*next, AREA_VARIABLE) && *next + sizeof PRELOAD_VARIABLE != unwanted_list)
            *kept++ = *next;
    kept[0] = kept[1] = NULL;
    /* Some runtimes look for the auxiliary vector behind the environment. */
    if (next - kept == 2)
        kept[1] = (char *)AT_IGNORE;
    return area;
}

static size_t count_entries(char *const *environment) {
    size_t count = 0;
    while (environment && environment[count])
        count++;
    return count;
}

size_t environment_room(char *const *environment) {
    const char *list = environment_find(environment, PRELOAD_VARIABLE);
    return (count_entries(environment) + 3) * sizeof(char *) + (list ? strlen(list) : 0) +
           sizeof PRELOAD_VARIABLE "=:" + sizeof AREA_VARIABLE "=" + 2 * AREA_PATH_SIZE;
}

char **environment_extend(char *const *environment, void *room) {
    size_t count = count_entries(environment);
    const char *list = environment_find(environment, PRELOAD_VARIABLE);
    char **entries = room, *area = (char *)(entries + count + 3);
    char *preload = append_text(append_text(area, AREA_VARIABLE "="), agent.area->area_path) + 1;
    char *end = append_text(preload, PRELOAD_VARIABLE "=");
    append_text(list ? append_text(append_text(end, list), ":") : end, agent.area->agent_path);
    for (size_t i = 0; i < count; i++)
        entries[i] = environment[i] + sizeof PRELOAD_VARIABLE == list ? preload : environment[i];
    if (!list)
        entries[count++] = preload;
    entries[count++] = area;
    entries[count] = NULL;
    return entries;
}
