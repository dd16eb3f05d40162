#include "sampler/windows/guardian.h"

#include "os/path.h"
#include "os/windows/process.h"

/* It has no console and, where that is allowed, no job, so that what ends those spares it. */
static bool create_process(STARTUPINFOEXW *startup, HANDLE memory) {
    const DWORD flags = DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP | EXTENDED_STARTUPINFO_PRESENT;
    char *path = path_of_this_program();
    char *line = xasprintf("perch " GUARDIAN_WORD " %d", fd_of_handle(memory));
    wchar_t *wide_program = wide_path(path ? path : ""), *wide_line = wide_from_utf8(line);
    PROCESS_INFORMATION created = {0};
    bool started =
        CreateProcessW(wide_program, wide_line, NULL, NULL, true, flags | CREATE_BREAKAWAY_FROM_JOB,
                       NULL, NULL, &startup->StartupInfo, &created) ||
        CreateProcessW(wide_program, wide_line, NULL, NULL, true, flags, NULL, NULL,
                       &startup->StartupInfo, &created);
    handle_close(created.hThread);
    handle_close(created.hProcess);
    free(wide_line);
    free(wide_program);
    free(line);
    free(path);
    return started;
}

/* It inherits these handles alone, or it would keep the user's pipes open. */
static bool launch(HANDLE memory, HANDLE perch, struct error *error) {
    HANDLE inherited[] = {memory, perch};
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &size);
    STARTUPINFOEXW startup = {{sizeof startup, .dwFlags = STARTF_USESTDHANDLES}, xmalloc(size)};
    bool started =
        (InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size) &&
         UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                   inherited, sizeof inherited, NULL, NULL) &&
         create_process(&startup, memory)) ||
        error_windows(error, GetLastError(), "cannot start perch's guardian process");
    free(startup.lpAttributeList);
    return started;
}

struct guardian *guardian_start(struct error *error) {
    SECURITY_ATTRIBUTES inheritable = {sizeof inheritable, NULL, true};
    HANDLE perch = OpenProcess(SYNCHRONIZE, true, GetCurrentProcessId());
    HANDLE memory = CreateFileMappingW(INVALID_HANDLE_VALUE, &inheritable, PAGE_READWRITE, 0,
                                       sizeof(struct guardian), NULL);
    struct guardian *guardian = memory ? MapViewOfFile(memory, FILE_MAP_WRITE, 0, 0, 0) : NULL;
    if (guardian)
        guardian->perch = perch;
    else
        error_fill_windows(error, GetLastError(), "cannot share memory with perch's guardian");
    if (guardian && !launch(memory, perch, error)) {
        guardian_free(guardian);
        guardian = NULL;
    }
    handle_close(memory);
    handle_close(perch);
    return guardian;
}

void guardian_free(struct guardian *guardian) {
    if (guardian)
        UnmapViewOfFile(guardian);
}

/* perch may have died just before it suspended the thread, or just after it let go. */
static void release(const struct guardian *guardian) {
    handle_close(process_open_to_sample((int)guardian->pid, NULL)); /* gains any privilege */
    HANDLE thread = OpenThread(THREAD_SUSPEND_RESUME, false, guardian->tid);
    DWORD count = SuspendThread(thread);
    if (count != (DWORD)-1 && count > guardian->count)
        ResumeThread(thread);
    if (count != (DWORD)-1)
        ResumeThread(thread);
    handle_close(thread);
}

int guardian_main(const char *argument) {
    HANDLE memory = handle_of_fd((int)strtol(argument, NULL, 10));
    const struct guardian *guardian = MapViewOfFile(memory, FILE_MAP_READ, 0, 0, 0);
    if (!guardian || WaitForSingleObject(guardian->perch, INFINITE) != WAIT_OBJECT_0)
        return EXIT_FAILURE;
    if (guardian->tid)
        release(guardian);
    return EXIT_SUCCESS;
}
