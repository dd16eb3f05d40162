#include "libdw_walk.h"

#include <elfutils/libdwfl.h>

struct libdw_walker {
    Dwfl *dwfl;
    pid_t pid;
    const struct raw_sample *sample;
    u64_vec pcs;
};

/* The unwind tables are in the binaries themselves. */
static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                              const char *file, const char *link, GElf_Word crc, char **found) {
    return -1;
}

static pid_t next_thread(Dwfl *dwfl, void *context, void **thread_context) {
    if (*thread_context)
        return 0;
    *thread_context = context;
    return ((struct libdw_walker *)context)->pid;
}

static bool read_word(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *context) {
    const struct stack_copy *stack = &((struct libdw_walker *)context)->sample->stack;
    uint64_t offset = address - stack->start;
    if (offset >= stack->size || stack->size - offset < sizeof *word)
        return false;
    memcpy(word, stack->bytes + offset, sizeof *word);
    return true;
}

static bool set_registers(Dwfl_Thread *thread, void *context) {
    const struct registers *registers = &((struct libdw_walker *)context)->sample->registers;
    dwfl_thread_state_register_pc(thread, registers->pc);
    for (int number = 0; number < REGISTER_COUNT; number++)
        if (registers_has(registers, (unsigned)number))
            dwfl_thread_state_registers(thread, number, 1, &registers->values[number]);
    return true;
}

struct libdw_walker *libdw_walker_new(const struct process *process) {
    static const Dwfl_Callbacks files = {.find_debuginfo = find_no_debug_file};
    static const Dwfl_Thread_Callbacks threads = {.next_thread = next_thread,
                                                  .memory_read = read_word,
                                                  .set_initial_registers = set_registers};
    struct libdw_walker *walker = xcalloc(1, sizeof *walker);
    *walker = (struct libdw_walker){dwfl_begin(&files), (pid_t)process->pid};
    vec_each (range, &process->space) {
        const char *path = range->code->description.path;
        if (path && *path == '/')
            dwfl_report_elf(walker->dwfl, path, path, -1, range->bias, true);
    }
    if (dwfl_report_end(walker->dwfl, NULL, NULL) == 0 &&
        dwfl_attach_state(walker->dwfl, NULL, walker->pid, &threads, walker))
        return walker;
    libdw_walker_free(walker);
    return NULL;
}

void libdw_walker_free(struct libdw_walker *walker) {
    if (!walker)
        return;
    dwfl_end(walker->dwfl);
    vec_free(&walker->pcs);
    free(walker);
}

static int take_frame(Dwfl_Frame *frame, void *context) {
    struct libdw_walker *walker = context;
    Dwarf_Addr pc;
    if (!dwfl_frame_pc(frame, &pc, NULL) || walker->pcs.count == WALK_FRAME_LIMIT)
        return DWARF_CB_ABORT;
    vec_push(&walker->pcs, pc);
    return DWARF_CB_OK;
}

const u64_vec *libdw_walk(struct libdw_walker *walker, const struct raw_sample *sample) {
    walker->sample = sample;
    walker->pcs.count = 0;
    dwfl_getthread_frames(walker->dwfl, walker->pid, take_frame, walker);
    return &walker->pcs;
}
