#include "os/output_file.h"

#include "base/text.h"
#include "os/windows/win32.h"

#include <errno.h>

static HANDLE create_temporary(struct output *output) {
    output->temporary = xasprintf("%s.%lu.new", output->path, GetCurrentProcessId());
    remove(output->temporary);
    SECURITY_ATTRIBUTES security = {sizeof security};
    if (output->kind == OUTPUT_RECORDING)
        security = security_for_user();
    wchar_t *wide = wide_path(output->temporary);
    HANDLE file = CreateFileW(wide, GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_DELETE, &security,
                              CREATE_NEW, 0, NULL);
    bool made = file != INVALID_HANDLE_VALUE || fail_with_errno();
    free(wide);
    LocalFree(security.lpSecurityDescriptor);
    return made ? file : NULL;
}

static HANDLE open_handle(struct output *output) {
    if (text_equal(output->path, "-"))
        return standard_handle_copy(1);
    if (output->kind == OUTPUT_APPENDED)
        return file_open_handle(output->path, FILE_APPEND_DATA, OPEN_ALWAYS, 0);
    HANDLE present = file_open_handle(output->path, GENERIC_WRITE, OPEN_EXISTING, 0);
    if (present && GetFileType(present) != FILE_TYPE_DISK)
        return present;
    handle_close(present);
    return present || errno == ENOENT ? create_temporary(output) : NULL;
}

FILE *output_file_open(struct output *output) {
    return stream_of_handle(open_handle(output), "wb");
}
