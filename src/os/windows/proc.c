#include "os/proc.h"

#include "base/map.h"
#include "base/text.h"
#include "os/windows/process.h"

#include <stdio.h>
#include <winternl.h>

#define STATUS_TOO_SMALL ((NTSTATUS)0xc0000004)

enum { SYSTEM_PID = 4 };

typedef SYSTEM_PROCESS_INFORMATION process_entry;

/* All processes, each followed by its threads; for the caller to free. It needs no access to them.
 */
static process_entry *take_snapshot(void) {
    for (ULONG size = 512 << 10, needed = 0;; size = MAX_OF(2 * size, needed + size / 4)) {
        process_entry *snapshot = xmalloc(size);
        NTSTATUS status =
            NtQuerySystemInformation(SystemProcessInformation, snapshot, size, &needed);
        if (status >= 0)
            return snapshot;
        free(snapshot);
        if (status != STATUS_TOO_SMALL)
            return NULL;
    }
}

#define each_process(entry, snapshot)                                                     \
    for (const process_entry *(entry) = (snapshot); (entry);                              \
         (entry) = (entry)->NextEntryOffset                                               \
                       ? (const void *)((const char *)(entry) + (entry)->NextEntryOffset) \
                       : NULL)

static int pid_of(const process_entry *entry) {
    return (int)(intptr_t)entry->UniqueProcessId;
}

static const SYSTEM_THREAD_INFORMATION *thread_at(const process_entry *entry, size_t index) {
    return (const SYSTEM_THREAD_INFORMATION *)(entry + 1) + index;
}

static int tid_at(const process_entry *entry, size_t index) {
    return (int)(intptr_t)thread_at(entry, index)->ClientId.UniqueThread;
}

static struct proc_info describe(const process_entry *entry) {
    struct proc_info info = {.pid = pid_of(entry),
                             .parent = (int)(intptr_t)entry->InheritedFromUniqueProcessId,
                             .state = entry->NumberOfThreads ? 'R' : 'Z',
                             .in_kernel = pid_of(entry) <= SYSTEM_PID,
                             .thread_count = (int)entry->NumberOfThreads,
                             .start_ticks = (uint64_t)entry->CreateTime.QuadPart};
    char *name = utf8_from_wide(entry->ImageName.Buffer ? entry->ImageName.Buffer : L"");
    snprintf(info.name, sizeof info.name, "%s", name);
    free(name);
    return info;
}

/* Processes and threads share one set of ids. Gives the pid that `id` belongs to, or 0. */
static int find_in_snapshot(int id, struct proc_info *info) {
    process_entry *snapshot = take_snapshot();
    int pid = 0;
    each_process (entry, snapshot) {
        bool has_it = pid_of(entry) == id;
        for (size_t i = 0; i < entry->NumberOfThreads; i++)
            has_it |= tid_at(entry, i) == id;
        if (has_it && id) {
            *info = describe(entry);
            info->pid = id;
            pid = pid_of(entry);
        }
    }
    free(snapshot);
    return pid;
}

/* Far cheaper than a snapshot. It counts no threads beyond the first. */
static bool ask_process(struct proc_info *info) {
    HANDLE process =
        OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION | SYNCHRONIZE, false, (DWORD)info->pid);
    PROCESS_BASIC_INFORMATION basics;
    FILETIME began, unused;
    char *path = process ? process_program(process) : NULL;
    bool answered = path && GetProcessTimes(process, &began, &unused, &unused, &unused) &&
                    NtQueryInformationProcess(process, ProcessBasicInformation, &basics,
                                              sizeof basics, NULL) >= 0;
    if (answered) {
        info->parent = (int)basics.InheritedFromUniqueProcessId;
        info->thread_count = !handle_is_signalled(process);
        info->state = info->thread_count ? 'R' : 'Z';
        info->start_ticks = (uint64_t)began.dwHighDateTime << 32 | began.dwLowDateTime;
        snprintf(info->name, sizeof info->name, "%s", path_basename(path));
    }
    free(path);
    handle_close(process);
    return answered;
}

bool proc_read(int id, struct proc_info *info) {
    *info = (struct proc_info){.pid = id};
    return ask_process(info) || find_in_snapshot(id, info);
}

/* The id of a parent that has ended stays in its children, and may be a younger process's by now.
 */
static void forget_dead_parents(struct proc_info *processes, size_t count) {
    struct map by_pid = {0};
    for (size_t i = 0; i < count; i++) {
        if (!map_get(&by_pid, (uint64_t)processes[i].parent))
            processes[i].parent = 0;
        map_put(&by_pid, (uint64_t)processes[i].pid, true);
    }
    map_free(&by_pid);
}

/* The system lists processes in the order that they began. */
void proc_list_all(proc_list *processes) {
    process_entry *snapshot = take_snapshot();
    size_t first = processes->count;
    each_process (entry, snapshot)
        if (pid_of(entry))
            vec_push(processes, describe(entry));
    if (processes->count > first)
        forget_dead_parents(processes->items + first, processes->count - first);
    free(snapshot);
}

void proc_list_threads(int pid, int_vec *tids) {
    process_entry *snapshot = take_snapshot();
    each_process (entry, snapshot)
        for (size_t i = 0; pid_of(entry) == pid && i < entry->NumberOfThreads; i++)
            vec_push(tids, tid_at(entry, i));
    free(snapshot);
}

int proc_process_of(int tid) {
    HANDLE thread = OpenThread(THREAD_QUERY_LIMITED_INFORMATION, false, (DWORD)tid);
    int pid = thread ? (int)GetProcessIdOfThread(thread) : 0;
    handle_close(thread);
    return pid ? pid : find_in_snapshot(tid, &(struct proc_info){0});
}

char *proc_thread_name(int pid, int tid) {
    HANDLE thread = OpenThread(THREAD_QUERY_LIMITED_INFORMATION, false, (DWORD)tid);
    char *name = thread ? thread_description(thread) : NULL;
    handle_close(thread);
    struct proc_info process;
    return name ? name : proc_read(pid, &process) ? xstrdup(process.name) : NULL;
}

char *proc_cgroup(int pid) {
    return NULL;
}

static bool is_same_name(const char *a, const char *b) {
    wchar_t *first = wide_from_utf8(a), *second = wide_from_utf8(b);
    bool same = CompareStringOrdinal(first, -1, second, -1, true) == CSTR_EQUAL;
    free(first);
    free(second);
    return same;
}

/* For a name too long for proc_info, and for a whole path. */
static bool runs_program(int pid, const char *name) {
    HANDLE process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, false, (DWORD)pid);
    char *path = process ? process_program(process) : NULL;
    wchar_t *wide = wide_from_utf8(name);
    char *wanted = utf8_path(wide);
    bool runs = path && (is_same_name(path, wanted) || is_same_name(path_basename(path), wanted));
    free(wanted);
    free(wide);
    free(path);
    handle_close(process);
    return runs;
}

bool proc_is_named(const struct proc_info *process, const char *name) {
    char *with_ending = xasprintf("%s.exe", name);
    bool named = is_same_name(process->name, name) || is_same_name(process->name, with_ending) ||
                 runs_program(process->pid, name) || runs_program(process->pid, with_ending);
    free(with_ending);
    return named;
}
