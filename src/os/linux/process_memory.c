#include "os/process_memory.h"

#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

static size_t read_through_proc(int id, uint64_t address, void *bytes, size_t size) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/mem", id);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    size_t done = file_read_at(fd, address, bytes, size);
    close(fd);
    return done;
}

size_t process_memory_read(int id, uint64_t address, void *bytes, size_t size) {
    struct iovec local = {bytes, size}, remote = {(void *)(uintptr_t)address, size};
    ssize_t done = process_vm_readv(id, &local, 1, &remote, 1, 0);
    if (done >= 0)
        return (size_t)done;
    /* A container may forbid the call and still allow the file. */
    return errno == EFAULT || errno == ESRCH ? 0 : read_through_proc(id, address, bytes, size);
}
