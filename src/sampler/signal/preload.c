#include "sampler/signal/preload.h"

#include "base/arch.h"
#include "os/linux/raw_call.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LINE_SIZE = 256, /* as much as the kernel reads of a script's first line */
    INTERPRETER_DEPTH = 5,
    SEGMENT_LIMIT = 64,
    SECTION_NAMES_SIZE = 1024,
};

union file_start {
    Elf64_Ehdr elf;
    char line[LINE_SIZE];
};

struct file_identity file_identity_of(const char *path) {
    struct stat status = {0};
    raw_call(SYS_newfstatat, AT_FDCWD, path, &status, 0);
    return (struct file_identity){status.st_dev, status.st_ino};
}

static bool is_same(struct file_identity a, struct file_identity b) {
    return a.inode && a.device == b.device && a.inode == b.inode;
}

bool file_has_identity(const char *path, struct file_identity identity) {
    return is_same(file_identity_of(path), identity);
}

static bool read_at(long fd, uint64_t offset, void *bytes, size_t size) {
    return raw_call(SYS_pread64, fd, bytes, size, offset) == (long)size;
}

static bool read_loader_path(long fd, const Elf64_Ehdr *elf, char path[LINE_SIZE]) {
    Elf64_Phdr segment = {0};
    for (unsigned i = 0; i < elf->e_phnum && i < SEGMENT_LIMIT && segment.p_type != PT_INTERP; i++)
        if (!read_at(fd, elf->e_phoff + i * sizeof segment, &segment, sizeof segment))
            return false;
    memset(path, 0, LINE_SIZE);
    return segment.p_type == PT_INTERP && segment.p_filesz < LINE_SIZE &&
           read_at(fd, segment.p_offset, path, segment.p_filesz);
}

/* Go's runtime makes threads, handles signals and starts programs without the C library. */
static bool is_go(long fd, const Elf64_Ehdr *elf) {
    static const char mark[] = ".go.buildinfo";
    Elf64_Shdr section = {0};
    char names[SECTION_NAMES_SIZE] = "";
    if (!elf->e_shoff ||
        !read_at(fd, elf->e_shoff + elf->e_shstrndx * sizeof section, &section, sizeof section))
        return false;
    size_t size = section.sh_size < sizeof names ? section.sh_size : sizeof names;
    read_at(fd, section.sh_offset, names, size);
    for (size_t i = 0; i + sizeof mark <= size; i++)
        if (names[i] == '.' && memcmp(names + i, mark, sizeof mark) == 0)
            return true;
    return false;
}

static bool gains_privileges(long fd, const struct stat *status) {
    long user = raw_call(SYS_getuid), group = raw_call(SYS_getgid);
    return (status->st_mode & S_ISUID ? status->st_uid : raw_call(SYS_geteuid)) != user ||
           (status->st_mode & S_ISGID ? status->st_gid : raw_call(SYS_getegid)) != group ||
           (user && raw_call(SYS_fgetxattr, fd, "security.capability") > 0);
}

static enum preload_verdict judge_elf(long fd, const Elf64_Ehdr *elf, const struct stat *status,
                                      struct file_identity loader) {
    char path[LINE_SIZE];
    if (elf->e_ident[EI_CLASS] != ELFCLASS64 ||
        elf->e_machine != (ARCH_HOST == ARCH_ARM64 ? EM_AARCH64 : EM_X86_64))
        return PRELOAD_OTHER_MACHINE;
    if (gains_privileges(fd, status))
        return PRELOAD_PRIVILEGED;
    if (is_go(fd, elf))
        return PRELOAD_GO;
    if (!read_loader_path(fd, elf, path))
        return PRELOAD_STATIC;
    return file_has_identity(path, loader) ? PRELOAD_POSSIBLE : PRELOAD_OTHER_LOADER;
}

static long open_program(int folder, const char *path, union file_start *start) {
    long fd = raw_call(SYS_openat, folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    memset(start, 0, sizeof *start);
    if (fd >= 0)
        raw_call(SYS_pread64, fd, start, sizeof *start - 1, 0);
    return fd;
}

struct file_identity preload_loader_of(const char *path) {
    union file_start start;
    char loader[LINE_SIZE];
    long fd = open_program(AT_FDCWD, path, &start);
    bool found = fd >= 0 && read_loader_path(fd, &start.elf, loader);
    raw_call(SYS_close, fd);
    return found ? file_identity_of(loader) : (struct file_identity){0};
}

static void copy_interpreter(const char *line, char path[LINE_SIZE]) {
    for (line += 2; *line == ' ' || *line == '\t';)
        line++;
    while (*line && *line != ' ' && *line != '\t' && *line != '\n')
        *path++ = *line++;
    *path = '\0';
}

enum preload_verdict preload_judge(int folder, const char *path, struct file_identity loader) {
    char interpreter[LINE_SIZE];
    for (int depth = 0; depth < INTERPRETER_DEPTH; depth++) {
        struct stat status = {0};
        union file_start start;
        raw_call(SYS_newfstatat, folder, path, &status, 0);
        if (!S_ISREG(status.st_mode) || raw_call(SYS_faccessat, folder, path, X_OK) != 0)
            break;
        long fd = open_program(folder, path, &start);
        if (fd < 0)
            return PRELOAD_UNREADABLE;
        enum preload_verdict verdict = memcmp(start.line, ELFMAG, SELFMAG) == 0
                                           ? judge_elf(fd, &start.elf, &status, loader)
                                           : PRELOAD_NO_PROGRAM;
        raw_call(SYS_close, fd);
        if (memcmp(start.line, "#!", 2) != 0)
            return verdict;
        copy_interpreter(start.line, interpreter);
        path = interpreter;
        folder = AT_FDCWD;
    }
    return PRELOAD_NO_PROGRAM;
}
