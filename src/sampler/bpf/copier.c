#include "sampler/bpf/copier.h"

#include "base/text.h"
#include "sampler/bpf/kernel_fields.h"
#include "sampler/bpf/samples.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIRST_PID_NAMESPACE 0xeffffffcU /* the kernel's PROC_PID_INIT_INO */

extern const char copier_image[], copier_image_end[];

static uint32_t pid_namespace(void) {
    struct stat status;
    bool is_inner = stat("/proc/self/ns/pid", &status) == 0 && status.st_ino != FIRST_PID_NAMESPACE;
    return is_inner ? (uint32_t)status.st_ino : 0;
}

static struct bpf_map *map_named(const struct copier *copier, const char *name) {
    return bpf_object__find_map_by_name(copier->object, name);
}

static struct bpf_program *program_named(const struct copier *copier, const char *name) {
    return bpf_object__find_program_by_name(copier->object, name);
}

static bool has_hook(const struct copier_settings *settings, const char *name) {
    return settings->wall || (text_equal(name, "birth") && settings->tracks_births);
}

static const struct {
    const char *program, *tracepoint;
} hooks[] = {{"birth", "task_newtask"}, {"wakeup", "sched_wakeup"}};

static bool load_object(struct copier *copier, const struct copier_settings *settings,
                        size_t ring_size, struct error *error) {
    if (!getenv("PERCH_BPF_LOG"))
        libbpf_set_print(NULL);
    LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "perch");
    copier->object =
        bpf_object__open_mem(copier_image, (size_t)(copier_image_end - copier_image), &options);
    if (!copier->object ||
        bpf_map__set_initial_value(map_named(copier, "perch.rodata"), settings, sizeof *settings) ||
        bpf_map__set_max_entries(map_named(copier, "ring"), (uint32_t)ring_size))
        return error_system(error, errno, "cannot open the BPF programs");
    for (size_t i = 0; i < COUNT_OF(hooks); i++)
        bpf_program__set_autoload(program_named(copier, hooks[i].program),
                                  has_hook(settings, hooks[i].program));
    int errnum = -bpf_object__load(copier->object);
    if (errnum == EPERM)
        return error_set(error, "a security module forbids it");
    return !errnum ||
           error_system(error, errnum,
                        "the kernel refuses its programs, which need Linux 5.19 and no lockdown "
                        "(PERCH_BPF_LOG=1 shows why)");
}

static bool map_state(struct copier *copier, struct error *error) {
    void *memory = mmap(NULL, sizeof *copier->state, PROT_READ | PROT_WRITE, MAP_SHARED,
                        bpf_map__fd(map_named(copier, "state")), 0);
    if (memory == MAP_FAILED)
        return error_system(error, errno, "cannot map the BPF programs' memory");
    copier->state = memory;
    for (size_t i = 0; i < COUNT_OF(copier->state->gap); i++)
        copier->state->gap[i] = STACK_GAP_WORD;
    return true;
}

static bool attach_hooks(struct copier *copier, struct error *error) {
    for (size_t i = 0; i < COUNT_OF(hooks); i++) {
        struct bpf_program *program = program_named(copier, hooks[i].program);
        if (!bpf_program__autoload(program))
            continue;
        int link = bpf_raw_tracepoint_open(hooks[i].tracepoint, bpf_program__fd(program));
        if (link < 0)
            return error_system(error, errno, "cannot attach BPF to %s", hooks[i].tracepoint);
        vec_push(&copier->links, link);
    }
    return true;
}

bool copier_load(struct copier *copier, struct copier_settings *settings, size_t ring_size,
                 struct error *error) {
    settings->registers = copied_register_layout();
    settings->pid_namespace = pid_namespace();
    if (!kernel_fields_find(settings->fields, error) ||
        !load_object(copier, settings, ring_size, error))
        return false;
    copier->sample_program = bpf_program__fd(program_named(copier, "sample"));
    copier->ring = bpf_map__fd(map_named(copier, "ring"));
    if (!map_state(copier, error))
        return false;
    copier->state->wakes_at_birth = settings->tracks_births;
    return attach_hooks(copier, error);
}

bool copier_attach(const struct copier *copier, int event) {
    return ioctl(event, PERF_EVENT_IOC_SET_BPF, copier->sample_program) == 0;
}

bool copier_attach_filtered(struct copier *copier, int event) {
    LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = CPU_CLOCK_COOKIE);
    int link = bpf_link_create(copier->sample_program, event, BPF_PERF_EVENT, &options);
    if (link >= 0)
        vec_push(&copier->links, link);
    return link >= 0;
}

void copier_add_target(struct copier *copier, uint32_t tid) {
    __atomic_fetch_or(&copier->state->targets[tid % THREAD_ID_LIMIT / 64], UINT64_C(1) << tid % 64,
                      __ATOMIC_SEQ_CST);
}

void copier_detach(struct copier *copier) {
    vec_each (link, &copier->links)
        close(*link);
    vec_free(&copier->links);
}

void copier_free(struct copier *copier) {
    copier_detach(copier);
    if (copier->state)
        munmap(copier->state, sizeof *copier->state);
    bpf_object__close(copier->object);
    *copier = (struct copier){0};
}
