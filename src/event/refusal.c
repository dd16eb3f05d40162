/* Why the kernel refused an event, which it never says beyond an errno. */
#include "base/text.h"
#include "event/event.h"
#include "event/permissions.h"
#include "event/pmu.h"
#include "event/tracefs.h"
#include "os/file.h"
#include "os/proc.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <linux/hw_breakpoint.h>
#include <sys/resource.h>
#include <unistd.h>

struct attempt {
    const struct event *event;
    const struct perf_event_attr *attr;
    struct event_place place;
    int errnum;
};

static bool is_for_cpus(struct event_place place) {
    return place.pid == -1 || place.flags & PERF_FLAG_PID_CGROUP;
}

static bool need_level(const char *what, int level, const struct permissions *own,
                       struct error *error) {
    return error_set(error,
                     "%s needs privileges while kernel.perf_event_paranoid is %d; run as root, or: "
                     "sudo sysctl kernel.perf_event_paranoid=%d",
                     what, own->paranoid, level);
}

/* Opening its memory map takes the same right as opening an event on it. */
static bool may_inspect(int tid) {
    char *path = xasprintf("/proc/%d/maps", tid);
    int fd = file_open_regular(path);
    bool refused = fd < 0 && (errno == EACCES || errno == EPERM);
    if (fd >= 0)
        close(fd);
    free(path);
    return !refused;
}

static bool explain_foreign(int tid, struct error *error) {
    char *owner = proc_status_field(tid, "Uid");
    unsigned long uid = owner ? strtoul(owner, NULL, 10) : getuid();
    free(owner);
    if (uid != getuid())
        return error_set(error,
                         "process %d belongs to another user (uid %lu); run perch as that user, "
                         "or with sudo",
                         proc_process_of(tid), uid);
    return error_set(error,
                     "process %d has privileges, or has closed itself to debuggers; run perch with "
                     "sudo (in a container: --cap-add PERFMON --cap-add SYS_PTRACE)",
                     proc_process_of(tid));
}

static bool explain_denied(const struct attempt *attempt, struct error *error) {
    struct permissions own = permissions_read();
    const struct perf_event_attr *attr = attempt->attr;
    if (attempt->event->probe && !permissions_have(&own, CAP_SYS_ADMIN))
        return error_set(error, "probes need CAP_SYS_ADMIN; run perch with sudo");
    if (!is_for_cpus(attempt->place) && attempt->place.pid && !may_inspect(attempt->place.pid))
        return explain_foreign(attempt->place.pid, error);
    if (!permissions_are_privileged(&own)) {
        bool has_fields = attr->type == PERF_TYPE_TRACEPOINT && attr->sample_type & PERF_SAMPLE_RAW;
        if (has_fields && own.paranoid > -1 && attempt->errnum == EPERM)
            return need_level("reading a tracepoint's fields", -1, &own, error);
        if (is_for_cpus(attempt->place) && own.paranoid > 0)
            return need_level("measuring whole CPUs or a cgroup", 0, &own, error);
        if (!attr->exclude_kernel && own.paranoid > 1)
            return need_level("measuring the kernel", 1, &own, error);
    }
    return error_set(error, "permission denied, by the kernel's lockdown, a security module or the "
                            "event's own driver; 'perch doctor' shows what is allowed");
}

static bool explain_filter(const struct event *event, struct error *error) {
    char *fields = tracepoint_field_names(event->format ? event->format : "");
    error_fill(error, 0, false, "the kernel rejects the filter '%s'; the fields are: %s",
               event->filter, *fields ? fields : "none");
    free(fields);
    return false;
}

static bool explain_descriptors(struct error *error) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    return error_set(error,
                     "each event takes a descriptor for each thread or CPU, and the limit is %ju; "
                     "raise it (ulimit -n), or choose fewer events, threads or CPUs",
                     (uintmax_t)limit.rlim_cur);
}

static bool explain_breakpoint(const struct attempt *attempt, struct error *error) {
    if (attempt->errnum == ENOSPC)
        return error_set(error, "all of the CPU's debug registers are in use; set fewer at once");
    if (attempt->errnum == ENOENT)
        return error_set(error, "this machine has no hardware breakpoints");
    return error_set(error, "the CPU cannot watch that: the size must be 1, 2, 4 or 8 and divide "
                            "the address, and x86 watches reads only with writes (:rw)");
}

static bool lacks_core_pmu(const struct perf_event_attr *attr) {
    return !pmu_has_cores() && (attr->type == PERF_TYPE_HARDWARE ||
                                attr->type == PERF_TYPE_HW_CACHE || attr->type == PERF_TYPE_RAW);
}

/* Takes away one demand after another until the event opens: the last was the cause. */
static bool explain_by_trial(const struct attempt *attempt, struct error *error) {
    struct event plainer = *attempt->event;
    plainer.attr.sample_period = attempt->attr->sample_period;
    plainer.attr.freq = attempt->attr->freq;
    if (attempt->place.group_fd >= 0 && !event_try(&plainer))
        return error_set(error, "its group does not fit on the PMU at once; split the group");
    plainer.attr.precise_ip = 0;
    if (attempt->attr->precise_ip && !event_try(&plainer))
        return error_set(error, "the PMU is not that precise; use fewer p's, or :P for the most");
    plainer.attr.sample_period = plainer.attr.freq = 0;
    if (attempt->attr->sample_period && !event_try(&plainer))
        return error_set(error, "its PMU can count but not sample; use 'perch stat'");
    struct perf_event_attr *attr = &plainer.attr;
    attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = attr->exclude_idle = 0;
    attr->exclude_guest = attr->exclude_host = 0;
    if (memcmp(attr, &attempt->event->attr, sizeof *attr) != 0 && !event_try(&plainer))
        return error_set(error, "its PMU cannot tell modes apart; leave out the modifiers");
    return error_set(error, "not supported on this machine; 'perch list' shows what is");
}

static bool explain_unsupported(const struct attempt *attempt, struct error *error) {
    const struct perf_event_attr *attr = attempt->attr;
    int64_t rate_limit = file_read_number("/proc/sys/kernel/perf_event_max_sample_rate", INT64_MAX);
    if (attr->freq && attr->sample_freq > (uint64_t)rate_limit)
        return error_set(error, "the kernel allows at most %" PRId64 " Hz; lower -F", rate_limit);
    if (lacks_core_pmu(attr))
        return error_set(error, "this machine has no hardware counters, as is usual in a virtual "
                                "machine; use a software event such as cpu-clock");
    if (attempt->event->whole_cpus && !is_for_cpus(attempt->place))
        return error_set(error,
                         "its PMU counts for whole CPUs, not for tasks; use 'perch stat -a'");
    if (attempt->event->probe)
        return error_set(error, "the kernel does not allow a probe there (%s); try a caller",
                         strerror(attempt->errnum));
    return explain_by_trial(attempt, error);
}

static bool explain(const struct attempt *attempt, struct error *error) {
    int errnum = attempt->errnum;
    if (attempt->event->tool)
        return error_set(error, "only 'perch stat' measures it");
    if (errnum == EMFILE || errnum == ENFILE)
        return explain_descriptors(error);
    if (errnum == EBADMSG)
        return explain_filter(attempt->event, error);
    if (errnum == ESRCH)
        return error_set(error, "thread %d has ended", attempt->place.pid);
    if (!permissions_allow_perf_events(error))
        return false;
    if (errnum == EACCES || errnum == EPERM)
        return explain_denied(attempt, error);
    if (errnum == EBUSY)
        return error_set(error, "another program has the PMU to itself; wait until it ends");
    if (attempt->attr->type == PERF_TYPE_BREAKPOINT)
        return explain_breakpoint(attempt, error);
    if (event_is_unsupported(errnum) || errnum == ENOSPC || attempt->event->probe)
        return explain_unsupported(attempt, error);
    return error_set(error, "%s", strerror(errnum));
}

bool event_explain_refusal(const struct event *event, const struct perf_event_attr *attr,
                           struct event_place place, int errnum, struct error *error) {
    explain(&(struct attempt){event, attr, place, errnum}, error);
    if (error)
        error->errnum = errnum;
    return error_prefix(error, "cannot open %s", event->name);
}
