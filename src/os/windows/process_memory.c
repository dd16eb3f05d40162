#include "os/process_memory.h"

#include "os/proc.h"
#include "os/windows/process.h"

enum { PAGE_SIZE = 4096 };

static bool read_all(HANDLE process, uint64_t address, void *bytes, size_t size) {
    return ReadProcessMemory(process, (const void *)address, bytes, size, NULL);
}

/* After a failure, the count of bytes read is not to be trusted. */
size_t process_read(HANDLE process, uint64_t address, void *bytes, size_t size) {
    if (read_all(process, address, bytes, size))
        return size;
    size_t done = 0;
    for (size_t part; done < size; done += part) {
        part = MIN_OF(size - done, PAGE_SIZE - (address + done) % PAGE_SIZE);
        if (!read_all(process, address + done, (char *)bytes + done, part))
            break;
    }
    return done;
}

size_t process_memory_read(int id, uint64_t address, void *bytes, size_t size) {
    HANDLE process = OpenProcess(PROCESS_VM_READ, false, (DWORD)id);
    if (!process)
        process = OpenProcess(PROCESS_VM_READ, false, (DWORD)proc_process_of(id));
    size_t done = process ? process_read(process, address, bytes, size) : 0;
    handle_close(process);
    return done;
}
