/* A small preemptive kernel for a PC: tasks in ring 3, system calls by a trap, and the profiler on
 * the timer. It is also the profiler's kernel port. The capture goes to QEMU's debug console. */
#include "ports/x86.h"

enum { TASK_COUNT = 3, STACK_WORDS = 512, TICKS_PER_TURN = 7, TICKS_TO_RUN = 6000, DEPTH = 16 };
enum { KERNEL_CODE = 0x08, KERNEL_DATA = 0x10, USER_CODE = 0x1b, USER_DATA = 0x23, TSS = 0x28 };
enum { TIMER_VECTOR = 0x20, CALL_VECTOR = 0x80, INTERRUPT_GATE = 0x8e00, USER_TRAP_GATE = 0xef00 };
enum { TIMER_DIVISOR = 298, PERIOD_NS = 249752, INTERRUPTS_ON = 0x202, CALL_SLEEP = 1 };

extern const char code_start[], code_end[], kernel_start[], kernel_end[], stack_end[];
void timer_entry(void), system_call_entry(void);
void worker_task(void), poller_task(void), sleeper_task(void);

static struct task {
    void (*function)(void);
    struct perch_x86_frame *saved, *volatile system_call;
    volatile bool waits;
    uint32_t kernel_stack[STACK_WORDS], user_stack[STACK_WORDS];
} tasks[TASK_COUNT + 1];

static uint32_t current, ticks, task_state[26];
static struct perch_rtos profiler;

static void out(uint16_t port, uint8_t value) {
    __asm__ volatile("outb %0, %1" ::"a"(value), "Nd"(port));
}

static void write_console(void *unused, const void *bytes, size_t size) {
    (void)unused;
    for (const uint8_t *byte = bytes; size; size--)
        out(0xe9, *byte++);
}

uint32_t perch_port_current_task(void) {
    return current;
}

enum perch_state perch_port_resting_task(uint32_t task, struct perch_context *context) {
    perch_x86_unstack(tasks[task].saved, tasks[task].system_call, context);
    return tasks[task].waits ? PERCH_STATE_WAITING : PERCH_STATE_RUNNABLE;
}

bool perch_port_describe_task(uint32_t task, struct perch_task *description) {
    if (task <= TASK_COUNT)
        description->entry = (uintptr_t)tasks[task].function;
    return task <= TASK_COUNT;
}

struct perch_x86_frame *on_timer(struct perch_x86_frame *frame) {
    perch_x86_enter(frame, tasks[current].system_call, false);
    perch_rtos_sample(&profiler);
    if (++ticks == TICKS_TO_RUN) {
        perch_rtos_close(&profiler);
        out(0x64, 0xfe); /* resets, which ends QEMU */
    }
    tasks[current].saved = frame;
    if (!current || ticks % TICKS_PER_TURN == 0)
        current = current % TASK_COUNT + 1;
    while (tasks[current].waits)
        current = current % TASK_COUNT + 1;
    task_state[1] = perch_address(tasks[current].kernel_stack + STACK_WORDS);
    out(0x20, 0x20);
    return tasks[current].saved;
}

void on_system_call(struct perch_x86_frame *frame) {
    struct task *task = &tasks[current];
    task->system_call = frame;
    task->waits = frame->eax == CALL_SLEEP;
    for (volatile unsigned work = 0; work < 100 || task->waits; work++)
        continue;
    task->system_call = NULL;
}

static void load_segments(void) {
    static uint64_t segments[] = {0,
                                  0x00cf9a000000ffff,
                                  0x00cf92000000ffff,
                                  0x00cffa000000ffff,
                                  0x00cff2000000ffff,
                                  0x0000890000000067};
    uint64_t base = perch_address(task_state);
    segments[TSS / 8] |= (base & 0xffffff) << 16 | base >> 24 << 56;
    task_state[2] = KERNEL_DATA;
    uint64_t table = (uint64_t)perch_address(segments) << 16 | (sizeof segments - 1);
    __asm__ volatile("lgdt %0; ltr %w1; mov %2, %%ds; mov %2, %%es; mov %3, %%ss" ::"m"(table),
                     "r"(TSS), "r"(USER_DATA), "r"(KERNEL_DATA)
                     : "memory");
}

static uint64_t gate(void (*entry)(void), uint64_t kind) {
    uint64_t address = (uintptr_t)entry;
    return (address & 0xffff) | KERNEL_CODE << 16 | kind << 32 | address >> 16 << 48;
}

static void start_interrupts(void) {
    static uint64_t gates[CALL_VECTOR + 1];
    static const uint8_t settings[][2] = {{0x20, 0x11},
                                          {0x21, TIMER_VECTOR},
                                          {0x21, 4},
                                          {0x21, 1},
                                          {0x21, 0xfe},
                                          {0x43, 0x34},
                                          {0x40, TIMER_DIVISOR & 0xff},
                                          {0x40, TIMER_DIVISOR >> 8}};
    gates[TIMER_VECTOR] = gate(timer_entry, INTERRUPT_GATE);
    gates[CALL_VECTOR] = gate(system_call_entry, USER_TRAP_GATE);
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        out(settings[i][0], settings[i][1]);
    uint64_t table = (uint64_t)perch_address(gates) << 16 | (sizeof gates - 1);
    __asm__ volatile("lidt %0; sti" ::"m"(table) : "memory");
}

static void make_task(struct task *task, void (*function)(void)) {
    task->function = function;
    task->saved = (struct perch_x86_frame *)(task->kernel_stack + STACK_WORDS) - 1;
    task->saved->eip = (uintptr_t)function;
    task->saved->cs = USER_CODE;
    task->saved->eflags = INTERRUPTS_ON;
    task->saved->esp = perch_address(task->user_stack + STACK_WORDS - 1);
    task->saved->ss = USER_DATA;
}

void kernel_main(void) {
    static const struct perch_rtos_config config = {
        PERIOD_NS,  0,         code_start,    code_end, kernel_start,
        kernel_end, stack_end, write_console, NULL};
    static uint32_t table[PERCH_RTOS_WORDS(256)], snapshots[1 << 18];
    static struct perch_rtos_callers callers;
    make_task(&tasks[1], sleeper_task);
    make_task(&tasks[2], worker_task);
    make_task(&tasks[3], poller_task);
    perch_rtos_open(&profiler, &config, table, sizeof table / sizeof *table);
    perch_rtos_keep_callers(&profiler, &callers, snapshots, sizeof snapshots / 4, DEPTH);
    perch_rtos_add_task(&profiler, PERCH_ALL_TASKS, PERCH_CPU_TIME);
    perch_rtos_add_task(&profiler, 1, PERCH_REAL_TIME);
    perch_rtos_start(&profiler);
    load_segments();
    start_interrupts();
    for (;;)
        __asm__ volatile("hlt");
}
