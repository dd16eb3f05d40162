#include "runtime/hotspot/hotspot.h"

#include "base/text.h"
#include "os/proc.h"
#include "runtime/hotspot/frames.h"

#define FALL_BACK                                                                         \
    "; its stacks follow frame pointers and are named from its perf map, if it has them " \
    "(-XX:+PreserveFramePointer, jcmd PID Compiler.perfmap)"

/* A VM that has been this busy for this many settlings, and has freed nothing, is steady. */
enum { BUSY_WALKS = 50, STEADY_SETTLINGS = 4 };

struct hotspot {
    struct runtime runtime;
    enum vm_outcome state;
    struct vm vm;
    bool is_reader;
    uint64_t walks, unloadings; /* since the last settling, and at it */
    unsigned steady_settlings;
};

static struct hotspot *hotspot_of(struct runtime *runtime) {
    return CONTAINER_OF(runtime, struct hotspot, runtime);
}

/* Prompt samples cost about 1% of a core. They matter while a VM is young, unloads classes, or is
 * seldom sampled: a steady one has little left to learn, and its samples hurry each other along. */
static void set_reader(struct hotspot *self, bool is_reader) {
    self->runtime.process->host->readers += (unsigned)is_reader - (unsigned)self->is_reader;
    self->is_reader = is_reader;
}

static bool has_ended(int pid) {
    char *memory = proc_status_field(pid, "VmSize");
    bool ended = !memory;
    free(memory);
    return ended;
}

static void explain(const struct hotspot *self, const struct error *error) {
    const struct runtime_process *process = self->runtime.process;
    if (self->state == VM_UNKNOWN_LAYOUT)
        runtime_note(process, "a JVM's layout is unknown, as %s" FALL_BACK, error->message);
    else if (has_ended(self->vm.pid))
        runtime_note(process,
                     "a JVM ended before it could be read, so its Java frames have no names");
    else
        runtime_note(process, "a JVM's memory may not be read (perch doctor says why)" FALL_BACK);
}

/* Until the process runs generated code, a VM that makes no sense may merely be starting. */
static bool try_to_open(struct hotspot *self, bool runs_code) {
    if (self->state != VM_NOT_READY)
        return self->state == VM_OPEN;
    struct error error;
    enum vm_outcome outcome = vm_open(&self->vm, self->runtime.process->was_running, &error);
    if (outcome == VM_OPEN || runs_code)
        self->state = outcome;
    if (self->state > VM_NOT_READY)
        explain(self, &error);
    return self->state == VM_OPEN;
}

static struct runtime *claim(const struct runtime_process *process,
                             const struct runtime_mapping *mapping) {
    if (!process->host->live || !mapping->binary ||
        !text_starts_with(path_basename(mapping->path), "libjvm.so"))
        return NULL;
    struct hotspot *self = xcalloc(1, sizeof *self);
    *self = (struct hotspot){{process}, VM_NOT_READY, {process->pid, process->host}};
    if (binary_arch(mapping->binary) == ARCH_X86_64)
        vm_symbols_find(mapping->binary, mapping->bias, &self->vm.symbols);
    set_reader(self, true);
    if (process->was_running)
        try_to_open(self, false);
    return &self->runtime;
}

static bool step(struct runtime *runtime, struct walk *walk, const struct code_range *range,
                 enum step *step) {
    struct hotspot *self = hotspot_of(runtime);
    if (!try_to_open(self, true) || walk->machine != &machine_x86_64 ||
        !vm_heap_of(&self->vm, walk_address(walk)))
        return false;
    self->walks++;
    *step = frames_walk(&self->vm, walk);
    return true;
}

static void settle(struct runtime *runtime, bool last) {
    struct hotspot *self = hotspot_of(runtime);
    if (self->state != VM_OPEN) {
        set_reader(self, self->state == VM_NOT_READY);
        return;
    }
    vm_tidy(&self->vm);
    uint64_t unloadings = turnover_count(&self->vm.counts[FREEABLE_CLASSES].history);
    bool is_steady = self->walks >= BUSY_WALKS && unloadings == self->unloadings;
    self->steady_settlings = is_steady ? self->steady_settlings + 1 : 0;
    self->walks = 0;
    self->unloadings = unloadings;
    set_reader(self, !self->vm.gone && self->steady_settlings < STEADY_SETTLINGS);
}

static void free_hotspot(struct runtime *runtime) {
    set_reader(hotspot_of(runtime), false);
    vm_close(&hotspot_of(runtime)->vm);
    free(hotspot_of(runtime));
}

const struct runtime_kind hotspot_kind = {
    .claim = claim, .step = step, .settle = settle, .free = free_hotspot};
