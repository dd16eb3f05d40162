#include "os/proc.h"

#include "base/map.h"
#include "base/text.h"
#include "os/file.h"

#include <limits.h>
#include <unistd.h>

enum { KERNEL_THREAD_FLAG = 0x00200000, LONGEST_NAME = 15 };
/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum { STAT_STATE = 3, STAT_PARENT = 4, STAT_FLAGS = 9, STAT_THREADS = 20, STAT_START = 22 };

/* For the caller to free; NULL if it cannot be read. */
static char *read_text(char *path) {
    struct buffer contents = {0};
    bool found = file_read(path, 16 << 20, &contents, NULL);
    free(path);
    if (found)
        return buffer_text(&contents);
    vec_free(&contents);
    return NULL;
}

/* The name may hold anything, brackets and newlines included, so the last bracket ends it. */
static bool parse_stat(const char *text, struct proc_info *info) {
    const char *open = strchr(text, '('), *close = strrchr(text, ')');
    if (!open || !close || close < open || strlen(close) < 4)
        return false;
    memcpy(info->name, open + 1, MIN_OF((size_t)(close - open - 1), sizeof info->name - 1));
    info->state = close[2];
    uint64_t fields[STAT_START + 1] = {0};
    char *next = (char *)close + 3;
    for (int i = STAT_STATE + 1; i <= STAT_START; i++)
        fields[i] = strtoull(next, &next, 10);
    info->parent = (int)fields[STAT_PARENT];
    info->in_kernel = fields[STAT_FLAGS] & KERNEL_THREAD_FLAG;
    info->thread_count = (int)fields[STAT_THREADS];
    info->start_ticks = fields[STAT_START];
    return true;
}

bool proc_read(int id, struct proc_info *info) {
    *info = (struct proc_info){.pid = id};
    /* The process's own stat file adds up the times of all its threads, which costs more. */
    char *text = read_text(xasprintf("/proc/%d/task/%d/stat", id, id));
    bool parsed = text && parse_stat(text, info);
    free(text);
    return parsed;
}

static void list_ids(const char *folder, int_vec *ids) {
    string_vec names = {0};
    file_list_folder(folder, &names);
    vec_each (name, &names) {
        uint64_t id;
        if (text_to_u64(*name, &id) && id <= INT_MAX)
            vec_push(ids, (int)id);
    }
    string_vec_free(&names);
}

/* Moves a process from `waiting` to the list, after any of its ancestors that are still waiting. */
static void add_after_ancestors(struct map *waiting, int pid, proc_list *processes) {
    size_t place = processes->count;
    for (const struct proc_info *next; (next = map_get_pointer(waiting, (uint64_t)pid));) {
        map_remove(waiting, (uint64_t)pid);
        vec_insert(processes, place, *next);
        pid = next->parent;
    }
}

void proc_list_all(proc_list *processes) {
    int_vec pids = {0};
    list_ids("/proc", &pids);
    struct proc_info *infos = xcalloc(pids.count + 1, sizeof *infos);
    struct map waiting = {0};
    for (size_t i = 0; i < pids.count; i++)
        if (proc_read(pids.items[i], &infos[i]))
            map_put_pointer(&waiting, (uint64_t)pids.items[i], &infos[i]);
    vec_each (pid, &pids)
        add_after_ancestors(&waiting, *pid, processes);
    map_free(&waiting);
    free(infos);
    vec_free(&pids);
}

void proc_list_threads(int pid, int_vec *tids) {
    char *folder = xasprintf("/proc/%d/task", pid);
    list_ids(folder, tids);
    free(folder);
}

char *proc_status_field(int id, const char *field) {
    char *text = read_text(xasprintf("/proc/%d/status", id));
    char *label = xasprintf("\n%s:", field), *value = NULL;
    const char *line = text ? strstr(text, label) : NULL;
    if (line) {
        line += strlen(label);
        line += strspn(line, " \t");
        value = xstrndup(line, strcspn(line, "\n"));
    }
    free(label);
    free(text);
    return value;
}

/* Where version 1 is mounted too, version 2 may be unused, and hold everything in its root. */
char *proc_cgroup(int pid) {
    char *text = read_text(xasprintf("/proc/%d/cgroup", pid));
    if (!text)
        return NULL;
    string_vec lines = {0};
    text_split(text, '\n', &lines);
    const char *best = "/";
    vec_each (line, &lines) {
        const char *path = strstr(*line, ":/");
        bool preferred = text_starts_with(*line, "0::") || strstr(*line, ":name=systemd:");
        if (path && path[2] && (preferred || !best[1]))
            best = path + 1;
    }
    char *found = xstrdup(best);
    string_vec_free(&lines);
    free(text);
    return found;
}

int proc_process_of(int tid) {
    char *field = proc_status_field(tid, "Tgid");
    int pid = field ? (int)strtol(field, NULL, 10) : 0;
    free(field);
    return pid;
}

char *proc_thread_name(int pid, int tid) {
    char *name = read_text(xasprintf("/proc/%d/task/%d/comm", pid, tid));
    if (name && text_ends_with(name, "\n"))
        name[strlen(name) - 1] = '\0';
    return name;
}

static bool runs_program(int pid, const char *name) {
    char *link = xasprintf("/proc/%d/exe", pid), path[PATH_MAX];
    ssize_t length = readlink(link, path, sizeof path - 1);
    free(link);
    path[MAX_OF(length, 0)] = '\0';
    if (text_ends_with(path, " (deleted)"))
        path[strlen(path) - strlen(" (deleted)")] = '\0';
    return length > 0 && (text_equal(path, name) || text_equal(path_basename(path), name));
}

bool proc_is_named(const struct proc_info *process, const char *name) {
    bool cut_short = strlen(process->name) == LONGEST_NAME && text_starts_with(name, process->name);
    return cut_short || text_equal(process->name, name) || runs_program(process->pid, name);
}
