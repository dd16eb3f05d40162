/* The demo's load again, for x86_kernel.c. */
#define SEPARATE __attribute__((noinline))

enum { STEPS = 509, CALL_NOTHING = 0, CALL_SLEEP = 1 };

static volatile unsigned sum;

static SEPARATE void heavy(void) {
    for (unsigned i = 3 * STEPS; i; i--)
        sum += 2;
}

static SEPARATE void light(void) {
    for (unsigned i = STEPS; i; i--)
        sum += 3;
}

static SEPARATE void process_block(void) {
    heavy();
    light();
    sum++;
}

static SEPARATE void poll_kernel(void) {
    __asm__ volatile("int $0x80" ::"a"(CALL_NOTHING));
}

static SEPARATE void await_input(void) {
    __asm__ volatile("int $0x80" ::"a"(CALL_SLEEP));
}

void worker_task(void) {
    for (;;)
        process_block();
}

void poller_task(void) {
    for (;;)
        poll_kernel();
}

void sleeper_task(void) {
    for (;;)
        await_input();
}
