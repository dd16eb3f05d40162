#include "runtime/cpython.h"

#include "base/text.h"
#include "runtime/hints.h"
#include "runtime/jit/jit.h"

#define VARIABLE "PYTHONPERFSUPPORT"
#define DUMP_VARIABLE "PYTHON_PERF_JIT_SUPPORT"

/* A number is 0 if the file's name does not have it. */
struct version {
    unsigned long major, minor;
};

struct cpython {
    struct runtime runtime;
    struct version version;
    bool owns_map;
    bool made_code; /* or a map of this pid is a later program's */
};

static struct cpython *cpython_of(const struct runtime *runtime) {
    return CONTAINER_OF(runtime, struct cpython, runtime);
}

static char *hint(void) {
    return getenv(VARIABLE) || getenv(DUMP_VARIABLE) ? NULL : xstrdup(VARIABLE "=1");
}

/* As "python3.13t" or "libpython3.12.so.1.0". */
static bool parse_name(const char *module, struct version *version) {
    module += text_starts_with(module, "lib") ? strlen("lib") : 0;
    if (!text_starts_with(module, "python"))
        return false;
    char *rest;
    *version = (struct version){strtoul(module + strlen("python"), &rest, 10)};
    if (version->major && rest[0] == '.' && rest[1] != 's')
        version->minor = strtoul(rest + 1, &rest, 10);
    rest += strspn(rest, "dmt");
    return !*rest || *rest == ' ' || text_starts_with(rest, ".so");
}

static bool is_too_old(struct version version) {
    return version.major == 2 || (version.major == 3 && version.minor && version.minor < 12);
}

static struct runtime *claim(const struct runtime_process *process,
                             const struct runtime_mapping *mapping) {
    struct cpython cpython = {{process}};
    if (!process->host->live || !parse_name(path_basename(mapping->path), &cpython.version))
        return NULL;
    if (!is_too_old(cpython.version)) {
        struct launch launch = {0};
        launch_read(&launch, process, VARIABLE);
        cpython.owns_map = launch.hinted && !launch_mentions(&launch, "-X perf") &&
                           !launch_mentions(&launch, "-Xperf") &&
                           !launch_mentions(&launch, VARIABLE "=");
        launch_free(&launch);
    }
    return &((struct cpython *)xmemdup(&cpython, sizeof cpython))->runtime;
}

/* A child begins a map of its own. */
static struct runtime *fork_cpython(const struct runtime *parent,
                                    const struct runtime_process *child) {
    struct cpython *cpython = xmemdup(cpython_of(parent), sizeof *cpython);
    cpython->runtime.process = child;
    cpython->made_code = false;
    return &cpython->runtime;
}

static void mapped(struct runtime *runtime, const struct runtime_mapping *mapping) {
    cpython_of(runtime)->made_code |= jit_may_hold_code(mapping);
}

static void settle(struct runtime *runtime, bool last) {
    const struct cpython *cpython = cpython_of(runtime);
    const struct runtime_process *process = runtime->process;
    if (!last || process->samples < NOTEWORTHY_SAMPLES)
        return;
    bool named = jit_count(process->jit).named;
    if (is_too_old(cpython->version))
        runtime_note(process, "Python %lu.%lu cannot name its functions: that takes 3.12 or later",
                     cpython->version.major, cpython->version.minor);
    else if (!named)
        runtime_note(process, "to name Python functions, start Python (3.12 or later) with -X perf "
                              "or " VARIABLE "=1");
    else if (cpython->owns_map)
        runtime_note(process, "Python functions are named by " VARIABLE "=1, which perch set and "
                              "which slows calls; --no-runtime-hints turns that off");
}

static void free_cpython(struct runtime *runtime) {
    struct cpython *cpython = cpython_of(runtime);
    if (cpython->owns_map && cpython->made_code) {
        struct ledger *ledger = jit_ledger(runtime->process->jit);
        process_view_delete(&ledger->view, ledger->map.path);
    }
    free(cpython);
}

/* Distributions strip it, so its functions cannot be told apart by name. */
static bool is_machinery(const char *module, const char *function) {
    struct version version;
    return parse_name(module, &version);
}

const struct runtime_kind cpython_kind = {
    .claim = claim,
    .fork = fork_cpython,
    .mapped = mapped,
    .settle = settle,
    .free = free_cpython,
    .hint = hint,
    .is_machinery = is_machinery,
};
