#include "os/windows/process.h"

#include "os/proc.h"

#include <errno.h>

enum { LONGEST_PATH = 32768 };

char *process_program(HANDLE process) {
    wchar_t *wide = xcalloc(LONGEST_PATH, sizeof *wide);
    bool found = QueryFullProcessImageNameW(process, 0, wide, &(DWORD){LONGEST_PATH});
    char *path = found ? utf8_path(wide) : NULL;
    free(wide);
    return path;
}

char *thread_description(HANDLE thread) {
    HRESULT (*describe)(HANDLE, wchar_t **) = system_function("kernelbase", "GetThreadDescription");
    wchar_t *wide = NULL;
    char *name =
        describe && SUCCEEDED(describe(thread, &wide)) && *wide ? utf8_from_wide(wide) : NULL;
    LocalFree(wide);
    return name;
}

/* Administrators hold it, switched off. It opens the processes of other users, and services. */
static bool enable_debug_privilege(void) {
    TOKEN_PRIVILEGES wanted = {1, {{.Attributes = SE_PRIVILEGE_ENABLED}}};
    HANDLE token = NULL;
    bool enabled = OpenProcessToken(GetCurrentProcess(), TOKEN_ADJUST_PRIVILEGES, &token) &&
                   LookupPrivilegeValueW(NULL, L"SeDebugPrivilege", &wanted.Privileges[0].Luid) &&
                   AdjustTokenPrivileges(token, false, &wanted, 0, NULL, NULL) &&
                   GetLastError() == ERROR_SUCCESS;
    handle_close(token);
    return enabled;
}

static bool explain_refusal(const struct proc_info *info, DWORD code, struct error *error) {
    if (code == ERROR_INVALID_PARAMETER) {
        error_fill(error, 0, false, "process %d has ended", info->pid);
        error->errnum = ESRCH;
        return false;
    }
    if (code != ERROR_ACCESS_DENIED)
        return error_windows(error, code, "cannot open %s (%d)", info->name, info->pid);
    return error_set(error,
                     "access to %s (%d) is denied: another user's or an elevated process takes an "
                     "administrator's prompt, and a protected one cannot be profiled",
                     info->name, info->pid);
}

/* Why its threads cannot be walked, or NULL. */
static const char *foreign_kind(HANDLE process) {
    BOOL (*machines)(HANDLE, USHORT *, USHORT *) = system_function("kernel32", "IsWow64Process2");
    USHORT guest = 0, host = IMAGE_FILE_MACHINE_AMD64;
    BOOL is_32_bit = false;
    if (machines)
        is_32_bit = machines(process, &guest, &host) && guest != IMAGE_FILE_MACHINE_UNKNOWN;
    else
        IsWow64Process(process, &is_32_bit);
    if (is_32_bit)
        return "is a 32-bit program";
    return host == IMAGE_FILE_MACHINE_AMD64 ? NULL : "runs on an Arm processor";
}

HANDLE process_open_to_sample(int pid, struct error *error) {
    const DWORD access = PROCESS_QUERY_INFORMATION | PROCESS_VM_READ | SYNCHRONIZE;
    HANDLE process = OpenProcess(access, false, (DWORD)pid);
    DWORD code = GetLastError();
    if (!process && code == ERROR_ACCESS_DENIED && enable_debug_privilege())
        process = OpenProcess(access, false, (DWORD)pid);
    const char *kind = process ? foreign_kind(process) : NULL;
    if (process && !kind)
        return process;
    struct proc_info info;
    proc_read(pid, &info);
    if (kind)
        error_fill(error, 0, false, "%s (%d) %s, and perch profiles only x64", info.name, pid,
                   kind);
    else
        explain_refusal(&info, code, error);
    handle_close(process);
    return NULL;
}
