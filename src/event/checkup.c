#include "event/checkup.h"

#include "base/text.h"
#include "base/units.h"
#include "event/catalog.h"
#include "event/event.h"
#include "event/pmu.h"
#include "event/target.h"
#include "event/tracefs.h"
#include "object/kernel_symbols.h"
#include "os/file.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#define AS_ROOT "run perch with sudo"
#define SET_PARANOID "sudo sysctl kernel.perf_event_paranoid="
#define YAMA_SCOPE "/proc/sys/kernel/yama/ptrace_scope"

/* Below these, recording at the usual rate loses samples, or cannot keep that rate. */
enum { ENOUGH_RING_KIB = 512, ENOUGH_RATE = 1000, ENOUGH_FILES_FOR_EACH_CPU = 256 };

enum call { CALL_PERF, CALL_BPF, CALL_PTRACE, CALL_READ_MEMORY, CALL_TIMER, CALL_COUNT };

static const struct {
    const char *name;
    long number;
} calls[CALL_COUNT] = {
    {"perf_event_open", SYS_perf_event_open},
    {"bpf", SYS_bpf},
    {"ptrace", SYS_ptrace},
    {"process_vm_readv", SYS_process_vm_readv},
    {"timer_create", SYS_timer_create},
};

struct machine {
    struct checkup *checkup;
    struct permissions own;
    bool filtered[CALL_COUNT];
    bool perf_works;
    const struct error *bpf_failure;
    int64_t yama; /* -1 without it */
    size_t cpu_count;
};

struct finding *checkup_add(struct checkup *checkup, const char *topic, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *state = xvasprintf(format, arguments);
    va_end(arguments);
    vec_push(&checkup->findings, (struct finding){topic, arena_strdup(&checkup->texts, state)});
    free(state);
    return &vec_last(&checkup->findings);
}

void finding_set_gap(struct finding *finding, const char *cost, const char *remedy) {
    finding->cost = cost;
    finding->remedy = remedy;
}

void checkup_free(struct checkup *checkup) {
    arena_free(&checkup->texts);
    vec_free(&checkup->findings);
}

/* For an error that reads "REASON; REMEDY". */
static void add_gap_from(struct checkup *checkup, const char *topic, const struct error *error,
                         const char *cost) {
    const char *text = arena_strdup(&checkup->texts, error->message), *split = strstr(text, "; ");
    int length = (int)(split ? (size_t)(split - text) : strlen(text));
    finding_set_gap(checkup_add(checkup, topic, "%.*s", length, text), cost,
                    split ? split + 2 : NULL);
}

static void add_word(struct buffer *list, const char *word) {
    buffer_printf(list, "%s%s", list->count ? ", " : "", word);
}

static void check_identity(const struct machine *machine) {
    static const struct {
        int number;
        const char *name;
    } useful[] = {{CAP_PERFMON, "CAP_PERFMON"},   {CAP_SYS_ADMIN, "CAP_SYS_ADMIN"},
                  {CAP_BPF, "CAP_BPF"},           {CAP_SYS_PTRACE, "CAP_SYS_PTRACE"},
                  {CAP_IPC_LOCK, "CAP_IPC_LOCK"}, {CAP_SYSLOG, "CAP_SYSLOG"}};
    struct utsname system;
    uname(&system);
    checkup_add(machine->checkup, "kernel", "Linux %s on %s, with %zu CPU%s", system.release,
                system.machine, machine->cpu_count, machine->cpu_count > 1 ? "s" : "");
    struct buffer held = {0};
    for (size_t i = 0; i < COUNT_OF(useful); i++)
        if (permissions_have(&machine->own, useful[i].number))
            add_word(&held, useful[i].name);
    checkup_add(machine->checkup, "capabilities", "uid %u has %s", geteuid(),
                held.count                       ? buffer_text(&held)
                : machine->own.in_user_namespace ? "none outside its user namespace"
                                                 : "none, and needs none for its own programs");
    vec_free(&held);
}

static void check_seccomp(struct machine *machine) {
    struct buffer refused = {0};
    for (enum call call = 0; call < CALL_COUNT; call++)
        if ((machine->filtered[call] = permissions_filter_refuses(calls[call].number)))
            add_word(&refused, calls[call].name);
    if (refused.count)
        finding_set_gap(
            checkup_add(machine->checkup, "seccomp", "a filter refuses %s", buffer_text(&refused)),
            "the samplers that need those calls cannot be used",
            "docker run --cap-add PERFMON --cap-add BPF --cap-add SYS_PTRACE ..., or in a systemd "
            "unit SystemCallFilter=@debug bpf");
    else
        checkup_add(machine->checkup, "seccomp", "%s",
                    machine->own.filtered ? "a filter that allows what perch needs" : "no filter");
    vec_free(&refused);
}

static int try_event(const char *name, bool on_cpu, uint64_t period) {
    event_list events = {0};
    int errnum = ENOENT;
    if (event_list_parse(&events, name, NULL)) {
        struct event *event = events.items;
        event->attr.sample_period = period;
        event->whole_cpus = on_cpu;
        if (on_cpu)
            cpu_list_online(&event->cpus);
        errnum = event_try(event);
    }
    event_list_free(&events);
    return errnum;
}

static void check_paranoia(struct machine *machine) {
    struct checkup *checkup = machine->checkup;
    struct error error = {0};
    machine->perf_works = permissions_allow_perf_events(&error);
    if (!machine->perf_works) {
        add_gap_from(checkup, "perf events", &error,
                     "no counters, tracepoints, kernel stacks or -a; stat has only getrusage");
        return;
    }
    checkup_add(checkup, "perf events", "allowed; kernel.perf_event_paranoid is %d%s",
                machine->own.paranoid,
                permissions_are_privileged(&machine->own) ? ", which does not bind this user" : "");
    if (try_event("dummy:k", false, 0) == 0)
        checkup_add(checkup, "kernel samples", "allowed");
    else
        finding_set_gap(checkup_add(checkup, "kernel samples", "not allowed"),
                        "no kernel stacks, and no counts of events within the kernel",
                        SET_PARANOID "1");
    if (try_event("dummy:u", true, 0) == 0)
        checkup_add(checkup, "whole machine", "allowed");
    else
        finding_set_gap(checkup_add(checkup, "whole machine", "not allowed"), "no -a, -C or -G",
                        SET_PARANOID "0");
}

static void check_model_names(struct checkup *checkup) {
    struct catalog catalog = {0};
    struct error error = {0};
    if (catalog_load(&catalog, KIND_MODEL, &error) && catalog.entries.count)
        checkup_add(checkup, "model events", "libpfm4 names %zu", catalog.entries.count);
    else
        finding_set_gap(checkup_add(checkup, "model events", "%s",
                                    *error.message ? error.message : "libpfm4 lacks this CPU"),
                        "this CPU's own events must be given by code, as rNNN",
                        "sudo apt-get install libpfm4-dev");
    catalog_free(&catalog);
}

static void check_pmu(const struct machine *machine) {
    string_vec cores = {0};
    struct buffer names = {0};
    pmu_list_cores(&cores);
    vec_each (pmu, &cores)
        add_word(&names, *pmu);
    struct finding *finding =
        checkup_add(machine->checkup, "PMU", "%s", names.count ? buffer_text(&names) : "none");
    if (!cores.count)
        finding_set_gap(finding, "no cycles, cache or branch events; time is sampled by cpu-clock",
                        "in a virtual machine, have the host expose it (QEMU: -cpu host)");
    else if (machine->perf_works && try_event("cycles:u", false, 1000000))
        finding_set_gap(finding, "it cannot sample cycles; time is sampled by cpu-clock", NULL);
    if (cores.count)
        check_model_names(machine->checkup);
    vec_free(&names);
    string_vec_free(&cores);
}

static void check_kernel_names(struct checkup *checkup) {
    struct kernel_symbols *symbols = kernel_symbols_load("/proc/kallsyms", NULL);
    if (symbols)
        checkup_add(checkup, "kernel names", "readable");
    else
        finding_set_gap(checkup_add(checkup, "kernel names", "hidden"),
                        "kernel frames have no names",
                        "sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1");
    kernel_symbols_free(symbols);
}

static void check_lock_limit(const struct machine *machine) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    if (limit.rlim_cur == RLIM_INFINITY || permissions_have(&machine->own, CAP_IPC_LOCK) ||
        machine->own.paranoid < 0) {
        checkup_add(machine->checkup, "lock limit", "none");
        return;
    }
    uint64_t each = (uint64_t)file_read_number("/proc/sys/kernel/perf_event_mlock_kb", 0) +
                    limit.rlim_cur / KIB / machine->cpu_count;
    struct finding *finding =
        checkup_add(machine->checkup, "lock limit", "%" PRIu64 " KB of rings for each CPU", each);
    if (each < 2 * ENOUGH_RING_KIB)
        finding_set_gap(finding, "small rings, which lose samples when perch is kept waiting",
                        "sudo sysctl kernel.perf_event_mlock_kb=4608");
}

static void check_other_limits(const struct machine *machine) {
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    struct finding *finding =
        checkup_add(machine->checkup, "open files", "up to %ju", (uintmax_t)files.rlim_max);
    if (files.rlim_max < ENOUGH_FILES_FOR_EACH_CPU * machine->cpu_count)
        finding_set_gap(finding, "attaching to a process with many threads may fail",
                        "sudo prlimit --pid $$ --nofile=524288");
    int64_t rate = file_read_number("/proc/sys/kernel/perf_event_max_sample_rate", 0);
    finding = checkup_add(machine->checkup, "sample rate", "up to %" PRId64 " Hz", rate);
    if (rate < ENOUGH_RATE)
        finding_set_gap(finding, "fewer samples than usual, so wider intervals",
                        "sudo sysctl kernel.perf_event_max_sample_rate=100000");
}

static void check_tracing(const struct machine *machine) {
    struct checkup *checkup = machine->checkup;
    struct tracefs tracefs;
    struct error error = {0};
    if (tracefs_open(&tracefs, &error))
        checkup_add(checkup, "tracefs", "%s",
                    tracefs.private_fd >= 0 ? "not mounted, so perch uses a private mount"
                                            : "mounted and readable");
    else
        add_gap_from(checkup, "tracefs", &error, "no tracepoints");
    tracefs_close(&tracefs);
    static const char *const probes[] = {"kprobe", "uprobe"};
    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        const char *cost = arena_printf(&checkup->texts, "no %s: events", probes[i]);
        uint32_t type;
        if (!pmu_type(probes[i], &type))
            finding_set_gap(checkup_add(checkup, probes[i], "not in this kernel"), cost,
                            i ? "boot a kernel built with CONFIG_UPROBE_EVENTS"
                              : "boot a kernel built with CONFIG_KPROBE_EVENTS");
        else if (!permissions_have(&machine->own, CAP_SYS_ADMIN))
            finding_set_gap(checkup_add(checkup, probes[i], "needs CAP_SYS_ADMIN"), cost, AS_ROOT);
        else
            checkup_add(checkup, probes[i], "allowed");
    }
}

static bool may_trace(const struct machine *machine, int64_t highest_scope) {
    bool privileged = permissions_have(&machine->own, CAP_SYS_PTRACE) && machine->yama < 3;
    return privileged || machine->yama <= highest_scope;
}

static void check_yama(const struct machine *machine) {
    struct finding *finding =
        machine->yama < 0
            ? checkup_add(machine->checkup, "ptrace scope", "unrestricted, without Yama")
            : checkup_add(machine->checkup, "ptrace scope", "Yama's is %" PRId64, machine->yama);
    if (may_trace(machine, 0))
        return;
    finding_set_gap(finding,
                    machine->yama == 1
                        ? "on attach, no ptrace sampler, and no stacks of threads that already wait"
                        : "no ptrace sampler, and perch cannot read a running program's memory",
                    machine->yama < 3 ? "sudo sysctl kernel.yama.ptrace_scope=0"
                                      : "boot with another value; scope 3 cannot be lowered");
}

static void check_bpf(const struct machine *machine) {
    if (machine->bpf_failure)
        add_gap_from(machine->checkup, "BPF sampler", machine->bpf_failure,
                     "perf events cut stacks at 64 KB or a page never touched, and miss processes "
                     "shorter than a period");
    else
        checkup_add(machine->checkup, "BPF sampler", "the kernel accepts its programs");
}

static void check_samplers(const struct machine *machine) {
    struct checkup *checkup = machine->checkup;
    if (machine->perf_works) {
        checkup_add(checkup, "sampler", "%s, for a command and on attach",
                    machine->bpf_failure ? "perf events" : "BPF");
        return;
    }
    bool has_ptrace = !machine->filtered[CALL_PTRACE];
    finding_set_gap(checkup_add(checkup, "sampler",
                                "signal for a command (%s for a static or Go one), %s on attach",
                                has_ptrace && may_trace(machine, 1) ? "ptrace" : "none",
                                has_ptrace && may_trace(machine, 0) ? "ptrace" : "none"),
                    "no kernel frames, about 250 Hz, and CPU time as the only event",
                    "allow perf events, as above");
}

void checkup_machine(struct checkup *checkup, const struct error *bpf_failure) {
    int_vec cpus = {0};
    cpu_list_online(&cpus);
    struct machine machine = {.checkup = checkup,
                              .own = permissions_read(),
                              .bpf_failure = bpf_failure,
                              .yama = file_read_number(YAMA_SCOPE, -1),
                              .cpu_count = MAX_OF(cpus.count, 1)};
    vec_free(&cpus);
    check_identity(&machine);
    check_seccomp(&machine);
    check_paranoia(&machine);
    check_pmu(&machine);
    check_kernel_names(checkup);
    check_lock_limit(&machine);
    check_other_limits(&machine);
    check_tracing(&machine);
    check_yama(&machine);
    check_bpf(&machine);
    check_samplers(&machine);
}
