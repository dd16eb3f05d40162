#include "sampler/windows/family.h"

#include "base/text.h"
#include "os/clock.h"
#include "os/proc.h"
#include "os/windows/process.h"

#include <errno.h>

#define RECOUNT_INTERVAL (250 * MILLISECOND)
#define SEARCH_INTERVAL (50 * MILLISECOND)
#define IMAGE_INTERVAL (20 * MILLISECOND)
/* For this long after a change, the images are checked in every round. */
#define RESTLESS_TIME (200 * MILLISECOND)
#define LONGEST_HOLD_BACK (200 * MILLISECOND)
#define LONGEST_NAME_INTERVAL (500 * MILLISECOND)

enum { SEARCH_COST_DIVISOR = 50, SEARCH_GROWTH_DIVISOR = 16, MOST_IN_JOB = 1024 };

LONG NTAPI NtGetNextThread(HANDLE process, HANDLE previous, ACCESS_MASK access, ULONG attributes,
                           ULONG flags, HANDLE *next);

static void tell(const struct family *family, enum raw_kind kind, int pid, int tid, uint64_t time,
                 const char *text) {
    raw_emit(family->looker->sink, &(struct raw_event){kind, (uint32_t)pid, (uint32_t)tid, NO_CPU,
                                                       time, .was_running = true, .text = text});
}

static struct member *find_member(const struct family *family, int pid) {
    vec_each (member, &family->members)
        if (member->images.pid == pid)
            return member;
    return NULL;
}

static struct member *add_member(struct family *family, int pid, struct error *error) {
    HANDLE process = process_open_to_sample(pid, error);
    if (!process)
        return NULL;
    char *path = process_program(process);
    uint64_t now = clock_monotonic();
    struct member member = {{process, pid, family->looker->sink, now + 1},
                            xstrdup(path ? path_basename(path) : "?")};
    free(path);
    tell(family, RAW_EXEC, pid, pid, now, member.name);
    images_check(&member.images);
    vec_push(&family->members, member);
    return &vec_last(&family->members);
}

/* Threads are mostly named as they begin, so young ones are asked more often. */
static void follow_name(const struct family *family, const struct member *member,
                        struct held_thread *thread, uint64_t now) {
    if (now < thread->name_due)
        return;
    thread->name_due = now + MIN_OF((now - thread->found_at) / 2, LONGEST_NAME_INTERVAL);
    char *name = thread_description(thread->handle);
    name = name ? name : xstrdup(member->name);
    if (!thread->name || !text_equal(name, thread->name))
        tell(family, RAW_RENAME, thread->pid, thread->tid, now, name);
    free(thread->name);
    thread->name = name;
}

static bool has_thread(const struct member *member, int tid) {
    vec_each (thread, &member->threads)
        if (thread->tid == tid)
            return true;
    return false;
}

static bool add_thread(struct family *family, struct member *member, int tid) {
    HANDLE handle = OpenThread(THREAD_ACCESS, false, (DWORD)tid);
    if (!handle)
        return false;
    struct held_thread thread = {handle, member->images.process, member->images.pid, tid,
                                 .found_at = clock_monotonic()};
    thread_begin(family->looker, &thread);
    follow_name(family, member, &thread, thread.found_at);
    vec_push(&member->threads, thread);
    return true;
}

static void note_refusal(struct family *family, int id, const char *reason) {
    raw_emit_notef(family->looker->sink, "left out: %s", reason);
    map_put(&family->refused, (uint64_t)id, true);
}

/* The system lists threads in the order that they began, so mostly only the end need be read. */
static void find_threads(struct family *family, struct member *member, bool afresh) {
    if (afresh) {
        handle_close(member->newest_thread);
        member->newest_thread = NULL;
    }
    for (HANDLE next;
         NtGetNextThread(member->images.process, member->newest_thread,
                         THREAD_QUERY_LIMITED_INFORMATION | SYNCHRONIZE, 0, 0, &next) >= 0;) {
        handle_close(member->newest_thread);
        member->newest_thread = next;
        int tid = (int)GetThreadId(next);
        if (has_thread(member, tid) || handle_is_signalled(next) || add_thread(family, member, tid))
            continue;
        if (GetLastError() == ERROR_ACCESS_DENIED && !map_get(&family->refused, (uint64_t)tid))
            note_refusal(family, tid, "threads to which access is denied");
    }
}

static void free_thread(struct family *family, struct held_thread *thread) {
    family->cpu_of_ended += thread->account.cpu_used;
    CloseHandle(thread->handle);
    free(thread->name);
}

static void sweep_threads(struct family *family, struct member *member, bool all) {
    size_t kept = 0;
    vec_each (thread, &member->threads) {
        if (all || handle_is_signalled(thread->handle)) {
            tell(family, RAW_EXIT, thread->pid, thread->tid, clock_monotonic(), NULL);
            free_thread(family, thread);
        } else {
            member->threads.items[kept++] = *thread;
        }
    }
    member->threads.count = kept;
}

static void free_member(struct family *family, struct member *member) {
    vec_each (thread, &member->threads)
        free_thread(family, thread);
    vec_free(&member->threads);
    images_free(&member->images);
    handle_close(member->newest_thread);
    CloseHandle(member->images.process);
    free(member->name);
}

static void adopt(struct family *family, int pid) {
    if (find_member(family, pid) || map_get(&family->refused, (uint64_t)pid) ||
        pid == (int)GetCurrentProcessId())
        return;
    struct proc_info info;
    if (!proc_read(pid, &info) || !*info.name || !info.thread_count)
        return; /* it has ended, or is still being made */
    struct error error = {0};
    struct member *member = add_member(family, pid, &error);
    if (member)
        member->whole = true;
    else if (error.errnum != ESRCH)
        note_refusal(family, pid, error.message);
}

static void search_job(struct family *family) {
    struct {
        JOBOBJECT_BASIC_PROCESS_ID_LIST head;
        ULONG_PTR more[MOST_IN_JOB];
    } list;
    list.head.NumberOfProcessIdsInList = 0;
    QueryInformationJobObject(family->job, JobObjectBasicProcessIdList, &list, sizeof list, NULL);
    const ULONG_PTR *pids =
        (const void *)((const char *)&list +
                       offsetof(JOBOBJECT_BASIC_PROCESS_ID_LIST, ProcessIdList));
    for (DWORD i = 0; i < list.head.NumberOfProcessIdsInList; i++)
        adopt(family, (int)pids[i]);
}

/* Searches take a bounded share of the time. One that was held up says nothing of the next, and
 * children would go unseen through a pause in proportion to it, so the pause grows by steps. */
static void plan_search(struct family *family, uint64_t began) {
    uint64_t wanted = (clock_monotonic() - began) * SEARCH_COST_DIVISOR;
    uint64_t most = family->search_pause + family->search_pause / SEARCH_GROWTH_DIVISOR;
    family->search_pause = MAX_OF(SEARCH_INTERVAL, MIN_OF(wanted, most));
    family->search_due = began + family->search_pause;
}

/* A process that was not started by perch is not put in a job: there is no way out of one. */
static void search_system(struct family *family, uint64_t now) {
    proc_list processes = {0};
    proc_list_all(&processes);
    vec_each (process, &processes) {
        const struct member *parent = find_member(family, process->parent);
        bool descends =
            parent ? parent->whole : map_get(&family->refused, (uint64_t)process->parent);
        if (descends && process->thread_count)
            adopt(family, process->pid);
    }
    vec_free(&processes);
    plan_search(family, now);
}

/* False once it has ended. */
static bool update_member(struct family *family, struct member *member, uint64_t now) {
    bool ended = handle_is_signalled(member->images.process), recount = now >= member->recount_due;
    if (ended || recount) {
        sweep_threads(family, member, ended);
        member->recount_due = now + RECOUNT_INTERVAL;
    }
    if (member->whole && !ended)
        find_threads(family, member, recount);
    vec_each (thread, &member->threads)
        follow_name(family, member, thread, clock_monotonic());
    return !ended;
}

void family_update(struct family *family) {
    uint64_t now = clock_monotonic();
    if (family->job)
        search_job(family);
    else if (family->target->inherit && now >= family->search_due)
        search_system(family, now);
    size_t kept = 0;
    vec_each (member, &family->members) {
        if (update_member(family, member, now))
            family->members.items[kept++] = *member;
        else
            free_member(family, member);
    }
    family->members.count = kept;
}

static bool attach_process(struct family *family, int pid, struct error *error) {
    struct member *member = add_member(family, pid, error);
    if (member)
        member->whole = true;
    return member;
}

static bool attach_thread(struct family *family, int tid, struct error *error) {
    int pid = proc_process_of(tid);
    struct member *member = find_member(family, pid);
    if (!member && !(member = add_member(family, pid, error)))
        return false;
    return add_thread(family, member, tid) ||
           error_windows(error, GetLastError(), "cannot open thread %d", tid);
}

bool family_attach(struct family *family, int command_pid, struct error *error) {
    const struct target *target = family->target;
    bool attached = true;
    if (target->kind == TARGET_COMMAND && command_pid) {
        attached = attach_process(family, command_pid, error);
        family->job = target->inherit ? command_job_open(command_pid) : NULL;
    }
    vec_each (pid, &target->pids)
        attached = attached && attach_process(family, *pid, error);
    vec_each (tid, &target->tids)
        attached = attached && attach_thread(family, *tid, error);
    if (attached)
        family_update(family);
    return attached;
}

void family_settle(struct family *family, bool last) {
    uint64_t now = clock_monotonic(), watermark = now;
    vec_each (member, &family->members) {
        struct images *images = &member->images;
        if (last || now < images->changed_at + RESTLESS_TIME ||
            now >= images->settled + IMAGE_INTERVAL)
            images_check(images);
        images->settled = MAX_OF(images->settled, now - MIN_OF(now, LONGEST_HOLD_BACK));
        watermark = MIN_OF(watermark, images->settled - 1);
    }
    family->watermark = watermark;
}

uint64_t family_job_time(const struct family *family) {
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION totals = {0};
    if (family->job)
        QueryInformationJobObject(family->job, JobObjectBasicAccountingInformation, &totals,
                                  sizeof totals, NULL);
    return (uint64_t)(totals.TotalUserTime.QuadPart + totals.TotalKernelTime.QuadPart) * 100;
}

uint64_t family_thread_time(const struct family *family) {
    uint64_t sum = family->cpu_of_ended;
    vec_each (member, &family->members)
        vec_each (thread, &member->threads)
            sum += thread->account.cpu_used;
    return sum;
}

void family_free(struct family *family) {
    vec_each (member, &family->members)
        free_member(family, member);
    vec_free(&family->members);
    handle_close(family->job);
    map_free(&family->refused);
}
