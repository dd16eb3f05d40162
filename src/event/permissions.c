#include "event/permissions.h"

#include "base/text.h"
#include "event/event.h"
#include "os/file.h"
#include "os/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static uint64_t own_status(const char *field, int base) {
    char *text = proc_status_field(getpid(), field);
    uint64_t value = text ? strtoull(text, NULL, base) : 0;
    free(text);
    return value;
}

/* Only the first namespace maps every user. */
static bool is_in_user_namespace(void) {
    char *map = file_read_line("/proc/self/uid_map");
    bool inside = map && !text_ends_with(map, " 4294967295");
    free(map);
    return inside;
}

struct permissions permissions_read(void) {
    int64_t paranoid = file_read_number("/proc/sys/kernel/perf_event_paranoid", INT64_MIN);
    bool in_user_namespace = is_in_user_namespace();
    return (struct permissions){.has_perf_events = paranoid != INT64_MIN,
                                .paranoid = paranoid != INT64_MIN ? (int)paranoid : 0,
                                .filtered = own_status("Seccomp", 10) != 0,
                                .in_user_namespace = in_user_namespace,
                                .capabilities = in_user_namespace ? 0 : own_status("CapEff", 16)};
}

bool permissions_have(const struct permissions *permissions, int capability) {
    return permissions->capabilities >> capability & 1;
}

bool permissions_are_privileged(const struct permissions *permissions) {
    return permissions_have(permissions, CAP_PERFMON) ||
           permissions_have(permissions, CAP_SYS_ADMIN);
}

/* Debian and Ubuntu add levels above 2, which not even CAP_PERFMON gets past. */
static bool is_too_paranoid(struct permissions own) {
    return own.paranoid > 2 && !permissions_have(&own, CAP_SYS_ADMIN);
}

/* Makes the call in a child, with arguments that the kernel itself would reject as invalid. Gives
 * its errno, or ENOSYS if the child was killed. */
static int try_in_child(long call) {
    int ends[2], errnum = ENOSYS;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return 0;
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        errnum = syscall(call, 0x7fffL, -1L, 0L, -1L, 0L, -1L) < 0 ? errno : 0;
        _exit(write(ends[1], &errnum, sizeof errnum) < 0);
    }
    close(ends[1]);
    if (pid < 0 || read(ends[0], &errnum, sizeof errnum) < 0)
        errnum = 0;
    close(ends[0]);
    if (pid > 0)
        waitpid(pid, NULL, 0);
    return errnum;
}

bool permissions_filter_refuses(long call) {
    int errnum = prctl(PR_GET_SECCOMP) > 0 ? try_in_child(call) : 0;
    if (errnum == EACCES && call == SYS_perf_event_open)
        return !is_too_paranoid(permissions_read());
    return errnum == EPERM || errnum == EACCES || errnum == ENOSYS;
}

static bool explain(int errnum, struct error *error) {
    struct permissions own = permissions_read();
    if (errnum == EACCES && is_too_paranoid(own))
        return error_set(error,
                         "kernel.perf_event_paranoid is %d, which forbids perf events to ordinary "
                         "users; to allow them: sudo sysctl kernel.perf_event_paranoid=2",
                         own.paranoid);
    if (!own.has_perf_events)
        return error_set(error, "this kernel has no perf events (CONFIG_PERF_EVENTS)");
    if (own.filtered)
        return error_set(error, "a seccomp filter forbids perf_event_open; allow that call in the "
                                "container's or service's profile (Docker: --cap-add PERFMON)");
    if (errnum == EACCES || errnum == EPERM)
        return error_set(error, "a security module such as SELinux forbids perf_event_open; its "
                                "audit log names the rule");
    return error_system(error, errnum, "perf_event_open does not work here");
}

bool permissions_allow_perf_events(struct error *error) {
    const struct event harmless = {.attr = {.size = sizeof harmless.attr,
                                            .type = PERF_TYPE_SOFTWARE,
                                            .config = PERF_COUNT_SW_CPU_CLOCK,
                                            .exclude_kernel = 1,
                                            .exclude_hv = 1}};
    int errnum = permissions_filter_refuses(SYS_perf_event_open) ? EPERM : event_try(&harmless);
    return !errnum || errnum == EMFILE || explain(errnum, error);
}

bool permissions_allow_bpf(struct error *error) {
    struct permissions own = permissions_read();
    if (!permissions_have(&own, CAP_SYS_ADMIN) &&
        !(permissions_have(&own, CAP_BPF) && permissions_have(&own, CAP_PERFMON)))
        return error_set(error, "it needs CAP_BPF and CAP_PERFMON; run perch with sudo");
    return !permissions_filter_refuses(SYS_bpf) ||
           error_set(error, "a seccomp filter forbids bpf; allow that call in the container's or "
                            "service's profile (Docker: --cap-add BPF --cap-add PERFMON)");
}
