#include "os/child.h"

#include "base/text.h"
#include "os/clock.h"
#include "os/wakeup.h"
#include "os/windows/command_line.h"
#include "os/windows/process.h"

#define JOB_NAME_FORMAT "Local\\perch-job-%d"
/* With these, the shell takes off the first and the last quote and leaves the rest alone. */
#define SHELL_FLAGS "/d", "/s", "/c"

static const char *const shell_words[] = {"cmd.exe", SHELL_FLAGS};

struct child {
    PROCESS_INFORMATION created; /* zeros if it could not be, and `failure` says why */
    HANDLE job;
    bool started;
    int failed_status;
    struct error failure;
};

void child_add_shell_words(text_vec *words, const char *command) {
    for (size_t i = 0; i < COUNT_OF(shell_words); i++)
        vec_push(words, shell_words[i]);
    vec_push(words, command);
}

/* What child_add_shell_words was given, if these words are of its making; else NULL. */
static const char *shell_command_of(const char *const *argv) {
    for (size_t i = 0; i < COUNT_OF(shell_words); i++)
        if (!*argv || !text_equal(*argv++, shell_words[i]))
            return NULL;
    return *argv && !argv[1] ? *argv : NULL;
}

static bool is_batch_file(const char *path) {
    const char *ending = strrchr(path, '.');
    return ending && (_stricmp(ending, ".bat") == 0 || _stricmp(ending, ".cmd") == 0);
}

static char *shell_path(void) {
    wchar_t folder[MAX_PATH] = L"";
    GetSystemDirectoryW(folder, COUNT_OF(folder));
    char *name = utf8_from_wide(folder), *path = xasprintf("%s\\cmd.exe", name);
    free(name);
    return path;
}

/* The command line, for the caller to free. Puts the shell in `*program` if it takes that. */
static char *compose(char **program, const char *const *argv) {
    const char *shell_command = shell_command_of(argv);
    bool is_batch = is_batch_file(*program);
    for (char *slash = *program; (slash = strchr(slash, '/'));)
        *slash = '\\';
    struct buffer line = {0};
    command_line_append(&line, is_batch ? *program : argv[0]);
    command_line_append_all(&line, argv + 1);
    if (!is_batch && !shell_command)
        return buffer_text(&line);
    free(*program);
    *program = shell_path();
    char *wrapped = xasprintf("%s %s %s %s \"%s\"", shell_words[0], SHELL_FLAGS,
                              shell_command ? shell_command : buffer_text(&line));
    vec_free(&line);
    return wrapped;
}

static void set_variable(const char *entry) {
    wchar_t *name = wide_from_utf8(entry), *equals = wcschr(name, '=');
    if (equals) {
        *equals = '\0';
        SetEnvironmentVariableW(name, equals + 1);
    }
    free(name);
}

static void explain_failure(struct child *child, const char *name, const wchar_t *program,
                            DWORD code) {
    DWORD kind;
    child->failed_status = STATUS_CANNOT_RUN;
    if (GetBinaryTypeW(program, &kind) && kind == SCS_32BIT_BINARY)
        error_fill(&child->failure, 0, false, "%s is a 32-bit program, and perch profiles only x64",
                   name);
    else if (code == ERROR_BAD_EXE_FORMAT || code == ERROR_EXE_MACHINE_TYPE_MISMATCH)
        error_fill(&child->failure, 0, false, "cannot run %s: it is not a program for this system",
                   name);
    else
        error_fill_windows(&child->failure, code, "cannot run %s", name);
}

static void create(struct child *child, const char *const *argv, STARTUPINFOW *startup) {
    char *program = child_find_program(argv[0]);
    if (!program) {
        child->failed_status = STATUS_NOT_FOUND;
        error_fill(&child->failure, 0, false, "cannot run %s: command not found", argv[0]);
        return;
    }
    char *line = compose(&program, argv);
    wchar_t *wide_program = wide_path(program), *wide_line = wide_from_utf8(line);
    if (!CreateProcessW(wide_program, wide_line, NULL, NULL, true, CREATE_SUSPENDED, NULL, NULL,
                        startup, &child->created))
        explain_failure(child, argv[0], wide_program, GetLastError());
    free(wide_line);
    free(wide_program);
    free(line);
    free(program);
}

/* Its processes may leave the job if they ask to, as they could without one. */
static void limit_job(HANDLE job, DWORD flags) {
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                       flags | JOB_OBJECT_LIMIT_BREAKAWAY_OK};
    SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
}

/* Until it is started, the command ends with perch: it would wait for ever. */
static void enclose(struct child *child) {
    char *name = xasprintf(JOB_NAME_FORMAT, child_pid(child));
    child->job = CreateJobObjectA(NULL, name);
    free(name);
    limit_job(child->job, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE);
    if (!AssignProcessToJobObject(child->job, child->created.hProcess)) {
        handle_close(child->job);
        child->job = NULL;
    }
}

HANDLE command_job_open(int pid) {
    char *name = xasprintf(JOB_NAME_FORMAT, pid);
    HANDLE job = OpenJobObjectA(JOB_OBJECT_QUERY, false, name);
    free(name);
    return job;
}

static struct child *prepare(const char *const *argv, HANDLE input, HANDLE output) {
    STARTUPINFOW startup = {sizeof startup, .dwFlags = STARTF_USESTDHANDLES, .hStdInput = input,
                            .hStdOutput = output, .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
    struct child *child = xcalloc(1, sizeof *child);
    create(child, argv, &startup);
    if (child->created.hProcess)
        enclose(child);
    return child;
}

struct child *child_prepare(const struct interrupts *interrupts, const char *const *argv,
                            const string_vec *environment, struct error *error) {
    for (size_t i = 0; environment && i < environment->count; i++)
        set_variable(environment->items[i]);
    return prepare(argv, GetStdHandle(STD_INPUT_HANDLE), GetStdHandle(STD_OUTPUT_HANDLE));
}

struct child *child_prepare_muted(const struct interrupts *interrupts, const char *const *argv,
                                  struct error *error) {
    HANDLE nothing = file_open_handle("NUL", GENERIC_READ | GENERIC_WRITE, OPEN_EXISTING, 0);
    SetHandleInformation(nothing, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    struct child *child = prepare(argv, nothing, nothing);
    handle_close(nothing);
    return child;
}

int child_pid(const struct child *child) {
    return (int)child->created.dwProcessId;
}

const char *child_obstacle(const struct child *child) {
    return NULL;
}

bool child_start(struct child *child, struct error *error) {
    child->started = true;
    if (child->failed_status)
        return error_set(error, "%s", child->failure.message);
    ResumeThread(child->created.hThread);
    limit_job(child->job, 0);
    return true;
}

bool child_has_ended(struct child *child) {
    return child->failed_status || handle_is_signalled(child->created.hProcess);
}

int child_end_fd(const struct child *child) {
    return fd_of_handle(child->created.hProcess);
}

void child_wait(struct child *child) {
    if (!child->failed_status)
        WaitForSingleObject(child->created.hProcess, INFINITE);
}

enum child_news child_wait_until(struct child *child, struct interrupts *interrupts,
                                 uint64_t deadline) {
    while (!child_has_ended(child)) {
        if (deadline && clock_monotonic() >= deadline)
            return CHILD_RUNS;
        const int fds[] = {interrupts_fd(interrupts), child_end_fd(child)};
        wait_for_any(fds, COUNT_OF(fds), deadline ? deadline : UINT64_MAX);
        if (interrupts_take(interrupts, child))
            return CHILD_INTERRUPTED;
    }
    return CHILD_ENDED;
}

/* Windows has no way to ask one process of a console to end. */
void child_terminate(struct child *child, struct interrupts *interrupts) {
    if (child_wait_until(child, interrupts, clock_monotonic() + SECOND) != CHILD_ENDED)
        TerminateProcess(child->created.hProcess, STATUS_CONTROL_C_EXIT);
    child_wait(child);
}

int child_status(const struct child *child) {
    DWORD status = (DWORD)child->failed_status;
    if (!status && !GetExitCodeProcess(child->created.hProcess, &status))
        return STATUS_PERCH_FAILED;
    return (int)status;
}

void child_free(struct child *child) {
    if (!child)
        return;
    if (!child->started && child->created.hProcess)
        TerminateProcess(child->created.hProcess, STATUS_PERCH_FAILED);
    handle_close(child->job);
    handle_close(child->created.hThread);
    handle_close(child->created.hProcess);
    free(child);
}
