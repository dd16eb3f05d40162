/* A JIT that does as its arguments say, in order:
 *
 *   memfd             keep the code in a memfd; must come first
 *   map, dump         announce code from now on in a perf map, or in a jitdump
 *   late              keep announcements in a buffer until "flush" or the end
 *   ticks             stamp the dump by the processor's counter; before "dump"
 *   load=SHAPE:NAME   put code at the current address
 *   move              move that code to the next address
 *   run=SECONDS       call it for this much CPU time
 *   churn=COUNT       load that many functions, without running them
 *   write=FILE        add a file's bytes to the map, with @ for the current address
 *   fork              go on in a child, which announces nothing
 *   wait              print the pid, and wait for a line of input
 *
 * Shapes: "leaf" spins and has no frame. The others call native_work: "framed" keeps a frame
 * pointer, "sized" only lowers the stack pointer, and "odd" needs its unwind data. */
#include "burn.h"

#include <elf.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { AREA_SIZE = 4096, SLOT_SIZE = 256, LOAD = 0, MOVE = 1, LINES = 2, UNWIND = 4 };

struct shape {
    const char *name, *code;
    size_t size;
};

#define SHAPE(name, code) \
    { name, code, sizeof(code) - 1 }

/* Each takes a count in rdi and native_work in rsi. */
static const struct shape shapes[] = {
    SHAPE("leaf", "\x90\x48\xff\xcf\x75\xfb\xc3"),
    SHAPE("framed", "\x55\x48\x89\xe5\x48\x83\xec\x20\xff\xd6\xc9\xc3"),
    SHAPE("sized", "\x53\x55\x48\x83\xec\x18\x31\xed\xff\xd6\x90\x48\x83\xc4\x18\x5d\x5b\xc3"),
    /* lea rsp, [rsp - 40]; call rsi; lea rsp, [rsp + 40]; ret */
    SHAPE("odd", "\x48\x8d\x64\x24\xd8\xff\xd6\x48\x8d\x64\x24\x28\xc3"),
};

/* The .eh_frame of "odd", which is taken to lie 16 bytes after its start. */
static const uint8_t odd_frames[] = {
    20, 0, 0,    0, 0, 0,    0,    0,  1,    'z',  'R', 0, 1, 0x78, 16,   1,    0x1b, 0x0c,
    7,  8, 0x90, 1, 0, 0,    20,   0,  0,    0,    28,  0, 0, 0,    0xd0, 0xff, 0xff, 0xff,
    13, 0, 0,    0, 0, 0x45, 0x0e, 48, 0x47, 0x0e, 8,   0, 0, 0,    0,    0,
};

struct jit {
    uint8_t *writable, *runnable;
    const struct shape *shape;
    FILE *map, *dump;
    int late, ticks;
};

#define PUT(jit, type, ...) \
    fwrite((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), 1, (jit)->dump)

static void check(int done, const char *what) {
    if (!done) {
        perror(what);
        exit(1);
    }
}

static void map_area(struct jit *jit, int in_memfd) {
    int fd = in_memfd ? memfd_create("code", 0) : -1;
    if (in_memfd) {
        check(ftruncate(fd, AREA_SIZE) == 0, "memfd");
        jit->writable = mmap(NULL, AREA_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        jit->runnable = mmap(NULL, AREA_SIZE, PROT_READ | PROT_EXEC, MAP_SHARED, fd, 0);
    } else {
        jit->runnable = jit->writable = mmap(NULL, AREA_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
                                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
    check(jit->runnable != MAP_FAILED, "mmap");
}

static FILE *open_own(const char *prefix, const char *suffix, const char *mode) {
    char path[64];
    snprintf(path, sizeof path, "%s%d%s", prefix, getpid(), suffix);
    FILE *file = fopen(path, mode);
    check(file != NULL, path);
    return file;
}

static void begin_record(struct jit *jit, uint32_t type, size_t size) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    PUT(jit, uint32_t, type, 16 + size);
    PUT(jit, uint64_t, jit->ticks ? __builtin_ia32_rdtsc() : now.tv_sec * 1000000000 + now.tv_nsec);
}

static void open_dump(struct jit *jit) {
    jit->dump = open_own("jit-", ".dump", "w+");
    check(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(jit->dump), 0) != MAP_FAILED,
          "mmap");
    PUT(jit, uint32_t, 0x4a695444, 1, 40, EM_X86_64, 0, getpid());
    PUT(jit, uint64_t, time(NULL), jit->ticks);
}

/* The first byte is of line 10, and the rest of line 11. */
static void dump_lines(struct jit *jit, uint64_t address) {
    static const char file[] = "script.toy", same_file[] = "\xff";
    begin_record(jit, LINES, 16 + 2 * 16 + sizeof file + sizeof same_file);
    PUT(jit, uint64_t, address, 2, address, 10);
    fwrite(file, sizeof file, 1, jit->dump);
    PUT(jit, uint64_t, address + 1, 11);
    fwrite(same_file, sizeof same_file, 1, jit->dump);
}

static void dump_load(struct jit *jit, const char *name) {
    static const uint8_t frames_header[] = {1, 0x1b, 3, 0x3b, 0, 0, 0, 0, 0, 0, 0, 0};
    uint64_t address = (uintptr_t)jit->runnable;
    dump_lines(jit, address);
    if (!strcmp(jit->shape->name, "odd")) {
        size_t size = sizeof odd_frames + sizeof frames_header;
        begin_record(jit, UNWIND, 24 + size);
        PUT(jit, uint64_t, size, sizeof frames_header, 0);
        fwrite(odd_frames, sizeof odd_frames, 1, jit->dump);
        fwrite(frames_header, sizeof frames_header, 1, jit->dump);
    }
    begin_record(jit, LOAD, 40 + strlen(name) + 1 + jit->shape->size);
    PUT(jit, uint32_t, getpid(), getpid());
    PUT(jit, uint64_t, address, address, jit->shape->size, 0);
    fwrite(name, strlen(name) + 1, 1, jit->dump);
    fwrite(jit->shape->code, jit->shape->size, 1, jit->dump);
}

static void load(struct jit *jit, const char *description) {
    const char *name = strchr(description, ':') + 1;
    for (jit->shape = shapes; strstr(description, jit->shape->name) != description;)
        jit->shape++;
    memcpy(jit->writable, jit->shape->code, jit->shape->size);
    if (jit->map)
        fprintf(jit->map, "%lx %zx %s\n", (unsigned long)jit->runnable, jit->shape->size, name);
    if (jit->dump)
        dump_load(jit, name);
}

static void churn(struct jit *jit, long count) {
    char description[64];
    while (count-- > 0) {
        snprintf(description, sizeof description, "leaf:unused_%ld", count);
        load(jit, description);
    }
}

static void move(struct jit *jit) {
    check(jit->shape != NULL, "move before load");
    uint64_t from = (uintptr_t)jit->runnable, to = from + SLOT_SIZE;
    memcpy(jit->writable + SLOT_SIZE, jit->writable, SLOT_SIZE);
    jit->writable += SLOT_SIZE;
    jit->runnable += SLOT_SIZE;
    begin_record(jit, MOVE, 48);
    PUT(jit, uint32_t, getpid(), getpid());
    PUT(jit, uint64_t, to, from, to, jit->shape->size, 0);
}

static void write_to_map(struct jit *jit, const char *path) {
    FILE *text = fopen(path, "r");
    check(text != NULL, path);
    for (int byte; (byte = getc(text)) != EOF;)
        if (byte == '@')
            fprintf(jit->map, "%lx", (unsigned long)jit->runnable);
        else
            putc(byte, jit->map);
    fclose(text);
}

static FRAME void native_work(long count) {
    while (count-- > 0)
        __asm__ volatile("");
}

static FRAME void run_code(const struct jit *jit, double seconds) {
    for (double end = thread_seconds() + seconds; thread_seconds() < end;)
        ((void (*)(long, void (*)(long)))jit->runnable)(1000000, native_work);
}

static void go_on_in_child(struct jit *jit) {
    jit->map = jit->dump = NULL;
    if (fork() != 0)
        _exit(wait(NULL) < 0);
}

static void wait_for_input(void) {
    printf("%d\n", getpid());
    fflush(stdout);
    getchar();
}

static void obey(struct jit *jit, const char *order, const char *value) {
    jit->late |= !strcmp(order, "late");
    jit->ticks |= !strcmp(order, "ticks");
    if (!strcmp(order, "map"))
        jit->map = open_own("/tmp/perf-", ".map", "a");
    if (!strcmp(order, "dump"))
        open_dump(jit);
    if (!strcmp(order, "load"))
        load(jit, value);
    if (!strcmp(order, "move"))
        move(jit);
    if (!strcmp(order, "run"))
        run_code(jit, strtod(value, NULL));
    if (!strcmp(order, "churn"))
        churn(jit, strtol(value, NULL, 10));
    if (!strcmp(order, "write"))
        write_to_map(jit, value);
    if (!strcmp(order, "fork"))
        go_on_in_child(jit);
    if (!strcmp(order, "wait"))
        wait_for_input();
    if (!jit->late || !strcmp(order, "flush"))
        fflush(NULL);
}

int main(int count, char **words) {
    struct jit jit = {0};
    map_area(&jit, count > 1 && !strcmp(words[1], "memfd"));
    for (int i = 1; i < count; i++) {
        char *value = words[i], *order = strsep(&value, "=");
        obey(&jit, order, value ? value : "");
    }
    return 0;
}
