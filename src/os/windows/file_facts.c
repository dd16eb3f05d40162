#include "os/file_facts.h"

#include "os/windows/win32.h"

#include <io.h>

static struct file_facts facts_from(HANDLE file) {
    FILE_BASIC_INFO times;
    LARGE_INTEGER size;
    if (!file || !GetFileInformationByHandleEx(file, FileBasicInfo, &times, sizeof times) ||
        !GetFileSizeEx(file, &size))
        return (struct file_facts){0};
    return (struct file_facts){
        (uint64_t)size.QuadPart, wall_from_file_time(times.LastWriteTime.QuadPart),
        wall_from_file_time(times.ChangeTime.QuadPart), .is_own = true, .is_known = true};
}

struct file_facts file_facts_of(int fd) {
    return facts_from(fd < 0 ? NULL : (HANDLE)_get_osfhandle(fd));
}

struct file_facts file_facts_at(const char *path) {
    HANDLE file =
        file_open_handle(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
    struct file_facts facts = facts_from(file);
    handle_close(file);
    return facts;
}
