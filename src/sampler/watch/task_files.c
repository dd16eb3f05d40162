#include "sampler/watch/task_files.h"

#include "base/units.h"
#include "os/file.h"
#include "os/proc.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

enum { LINE_SIZE = 1024 };

/* Fields of a stat file, numbered as in proc(5). */
enum {
    FIELD_STATE = 3,
    FIELD_USER_TIME = 14,
    FIELD_SYSTEM_TIME,
    FIELD_REAPED_USER_TIME,
    FIELD_REAPED_SYSTEM_TIME,
    FIELD_THREAD_COUNT = 20,
    FIELD_CODE_START = 26,
    FIELD_CODE_END,
    FIELD_STACK_START,
    FIELD_CPU = 39,
};

static void close_file(int *fd) {
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

void task_files_close(struct task_files *files) {
    close_file(&files->times_fd);
    close_file(&files->status_fd);
}

static bool read_line(const struct task_files *files, const char *name, int *fd,
                      char line[LINE_SIZE]) {
    if (*fd < 0) {
        snprintf(line, LINE_SIZE, "/proc/%d/task/%d/%s", files->pid, files->tid, name);
        *fd = open(line, O_RDONLY | O_CLOEXEC);
    }
    ssize_t size = *fd < 0 ? 0 : pread(*fd, line, LINE_SIZE - 1, 0);
    line[MAX_OF(size, 0)] = '\0';
    return size > 0;
}

static uint64_t program_of(const uint64_t *fields) {
    if (!fields[FIELD_CODE_START] || !fields[FIELD_CODE_END] || !fields[FIELD_STACK_START])
        return 0;
    return (fields[FIELD_CODE_START] * 31 + fields[FIELD_CODE_END]) * 31 +
           fields[FIELD_STACK_START];
}

bool task_read_status(struct task_files *files, struct task_status *status) {
    char line[LINE_SIZE];
    read_line(files, "stat", &files->status_fd, line);
    char *name = strchr(line, '('), *next = strrchr(line, ')');
    if (!name || !next || next < name || strlen(next) < 4)
        return false;
    *next = '\0';
    snprintf(status->name, sizeof status->name, "%s", name + 1);
    status->state = next[2];
    next += 3;
    uint64_t fields[FIELD_CPU + 1] = {0}, tick = SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    for (int i = FIELD_STATE + 1; i <= FIELD_CPU; i++)
        fields[i] = strtoull(next, &next, 10);
    status->cpu = (int)fields[FIELD_CPU];
    status->thread_count = (int)fields[FIELD_THREAD_COUNT];
    status->cpu_time = (fields[FIELD_USER_TIME] + fields[FIELD_SYSTEM_TIME]) * tick;
    status->system_time = fields[FIELD_SYSTEM_TIME] * tick;
    status->reaped_time =
        (fields[FIELD_REAPED_USER_TIME] + fields[FIELD_REAPED_SYSTEM_TIME]) * tick;
    status->program = program_of(fields);
    return true;
}

/* Some kernels keep no scheduler statistics, and then have no such file or fill it with zeros. */
bool task_read_times(struct task_files *files, struct task_times *times) {
    char line[LINE_SIZE], *next = line;
    read_line(files, "schedstat", &files->times_fd, line);
    times->running = strtoull(next, &next, 10);
    times->runnable = strtoull(next, &next, 10);
    times->turns = strtoull(next, &next, 10);
    if (times->turns)
        return true;
    struct task_status status = {0};
    bool found = task_read_status(files, &status);
    times->running = status.cpu_time;
    return found;
}

bool process_read_cpu_time(int pid, uint64_t *time) {
    /* As clock_getcpuclockid makes it, without the system call by which that checks it. */
    clockid_t clock = (clockid_t)(~(unsigned)pid << 3 | 2);
    struct timespec used;
    if (clock_gettime(clock, &used) != 0)
        return false;
    *time = (uint64_t)used.tv_sec * SECOND + (uint64_t)used.tv_nsec;
    return true;
}

uint64_t task_count_sleeps(int tid) {
    char *field = proc_status_field(tid, "voluntary_ctxt_switches");
    uint64_t count = field ? strtoull(field, NULL, 10) : 0;
    free(field);
    return count;
}

static void search_children(int pid, int_vec *pids) {
    proc_list all = {0};
    proc_list_all(&all);
    vec_each (process, &all)
        if (process->parent == pid)
            vec_push(pids, process->pid);
    vec_free(&all);
}

void task_list_children(int pid, int tid, int_vec *pids) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/children", pid, tid);
    struct buffer list = {0};
    if (!file_read(path, 16 * MIB, &list, NULL) && tid == pid &&
        access("/proc/thread-self/children", F_OK) != 0)
        search_children(pid, pids);
    long child;
    for (char *next = buffer_text(&list); (child = strtol(next, &next, 10)) > 0;)
        vec_push(pids, (int)child);
    vec_free(&list);
}
