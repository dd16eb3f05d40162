/* A small program with inlining and frames of several shapes, for seeds. It is never run. */
int perch_rtos_open(int count);
void reset(void);

static volatile int sink;

static inline __attribute__((always_inline)) int inner(int value) {
    return sink += value * 3;
}

static __attribute__((noinline)) int leaf(int value) {
    return inner(value) + inner(sink);
}

__attribute__((noinline)) int perch_rtos_open(int count) {
    volatile char *bytes = __builtin_alloca((unsigned)count + 1);
    bytes[0] = (char)count;
    return leaf(bytes[0]) + leaf(count);
}

void reset(void) {
    for (;;)
        perch_rtos_open(sink);
}
