#include "runtime/node.h"

#include "base/text.h"
#include "os/file.h"
#include "runtime/hints.h"
#include "runtime/jit/jit.h"

#include <fnmatch.h>
#include <unistd.h>

#define VARIABLE "NODE_OPTIONS"
/* The map comes at once, and survives a signal. The dump has lines and exact times, and its mapping
 * tells which folder V8 has put its log in. */
#define MAP_OPTION "--perf-basic-prof"
#define DUMP_OPTION "--perf-prof"
#define FRAMES_OPTION "--interpreted-frames-native-stack"

struct node {
    struct runtime runtime;
    bool hinted, owns_map, owns_dump, owns_logs;
    char *first_folder, *last_folder; /* where it has been seen to work; or NULL */
    bool may_have_new_logs;
};

static struct node *node_of(struct runtime *runtime) {
    return CONTAINER_OF(runtime, struct node, runtime);
}

static struct process_view *view_of(const struct runtime_process *process) {
    return &jit_ledger(process->jit)->view;
}

static bool is_foreign_map_ahead(const char *name) {
    enum { PIDS_AHEAD = 4096 };
    if (fnmatch("perf-*.map", name, 0) != 0 ||
        strtoul(name + strlen("perf-"), NULL, 10) - (unsigned long)getpid() > PIDS_AHEAD)
        return false;
    char *path = xasprintf("/tmp/%s", name);
    bool foreign = path_is_foreign(path);
    free(path);
    return foreign;
}

/* V8 aborts if it cannot make its map, as when another user has left one with its pid. */
static bool can_make_maps(void) {
    string_vec names = {0};
    bool can = folder_is_writable("/tmp") && file_list_folder("/tmp", &names);
    for (size_t i = 0; can && i < names.count; i++)
        can = !is_foreign_map_ahead(names.items[i]);
    string_vec_free(&names);
    return can;
}

/* If V8 cannot make its log in the working folder, it writes it to the program's output. */
static char *hint(void) {
    static const char *const options[] = {MAP_OPTION, DUMP_OPTION, FRAMES_OPTION};
    const char *own = getenv(VARIABLE);
    if (!folder_is_writable("."))
        return NULL;
    struct buffer setting = {0};
    buffer_printf(&setting, VARIABLE "=%s", own ? own : "");
    size_t before = setting.count;
    for (size_t i = can_make_maps() ? 0 : 1; i < COUNT_OF(options); i++)
        if (!own || !strstr(own, options[i]))
            buffer_printf(&setting, "%s%s", vec_last(&setting) == '=' ? "" : " ", options[i]);
    if (setting.count > before)
        return buffer_text(&setting);
    vec_free(&setting);
    return NULL;
}

static void find_logs(const struct process_view *view, const char *folder, string_vec *paths) {
    string_vec names = {0};
    char *pattern = xasprintf("isolate-0x*-%d-v8.log", view->inner_pid);
    process_view_list(view, folder, &names);
    vec_each (name, &names)
        if (fnmatch(pattern, *name, 0) == 0)
            vec_push(paths, xasprintf("%s/%s", folder, *name));
    free(pattern);
    string_vec_free(&names);
}

/* One that was asked for, as by --prof, has more than news of the heap. */
static bool is_bare_log(struct process_view *view, const char *path) {
    char head[16 * 1024] = "";
    int fd = process_view_open_file(view, path, NULL);
    if (fd < 0)
        return false;
    file_read_at(fd, 0, head, sizeof head - 1);
    close(fd);
    return !strstr(head, "\ncode-creation,") && !strstr(head, "\nshared-library,");
}

static void delete_logs_in(struct process_view *view, const char *folder) {
    string_vec paths = {0};
    if (folder)
        find_logs(view, folder, &paths);
    vec_each (path, &paths)
        if (is_bare_log(view, *path))
            process_view_delete(view, *path);
    string_vec_free(&paths);
}

/* Each worker thread makes a log of its own, wherever the process is by then. */
static void delete_logs(struct node *node) {
    if (!node->owns_logs || !node->may_have_new_logs)
        return;
    node->may_have_new_logs = false;
    struct process_view *view = view_of(node->runtime.process);
    char *folder = process_view_folder(view);
    if (folder) {
        free(node->last_folder);
        node->last_folder = folder;
    }
    delete_logs_in(view, node->last_folder);
    if (node->first_folder &&
        !(node->last_folder && text_equal(node->first_folder, node->last_folder)))
        delete_logs_in(view, node->first_folder);
}

static char *folder_of(const char *path) {
    return xstrndup(path, MAX_OF((size_t)(path_basename(path) - path), (size_t)2) - 1);
}

/* The dump is open by now, so the program need not see it any longer. */
static void mapped(struct runtime *runtime, const struct runtime_mapping *mapping) {
    struct node *node = node_of(runtime);
    struct process_view *view = view_of(runtime->process);
    node->may_have_new_logs |= jit_may_hold_code(mapping);
    if (node->first_folder || ledger_dump_pid(mapping->path) != view->inner_pid)
        return;
    node->first_folder = folder_of(mapping->path);
    if (node->owns_dump)
        process_view_delete(view, mapping->path);
    delete_logs(node);
}

static bool is_node(const char *module) {
    return text_equal(module, "node") || text_equal(module, "nodejs") ||
           text_starts_with(module, "libnode.so");
}

/* Node under another name shows itself by what the hint made it do. */
static bool is_dump_beside_log(const struct runtime_process *process, const char *path) {
    if (!process->host->hints || !ledger_dump_pid(path))
        return false;
    char *folder = folder_of(path);
    string_vec logs = {0};
    find_logs(view_of(process), folder, &logs);
    bool found = logs.count;
    string_vec_free(&logs);
    free(folder);
    return found;
}

static struct runtime *claim(const struct runtime_process *process,
                             const struct runtime_mapping *mapping) {
    if (!process->host->live ||
        !(is_node(path_basename(mapping->path)) || is_dump_beside_log(process, mapping->path)))
        return NULL;
    struct launch launch = {0};
    launch_read(&launch, process, VARIABLE);
    struct node *node = xmemdup(&(struct node){{process}, launch.hinted}, sizeof *node);
    node->owns_map = launch.hinted && !launch_mentions(&launch, MAP_OPTION);
    node->owns_dump = launch.hinted && !launch_mentions(&launch, DUMP_OPTION);
    node->owns_logs = node->owns_map && node->owns_dump && !launch_mentions(&launch, "--logfile");
    launch_free(&launch);
    mapped(&node->runtime, mapping);
    return &node->runtime;
}

static void advise(const struct node *node) {
    const struct runtime_process *process = node->runtime.process;
    const struct ledger *ledger = jit_ledger(process->jit);
    struct frame_counts frames = jit_count(process->jit);
    if (frames.named && node->hinted)
        runtime_note(process, "JavaScript functions are named by options that perch added "
                              "to " VARIABLE "; --no-runtime-hints turns that off");
    if (ledger->map.timeline.version || (ledger->dump && !frames.unnamed))
        return;
    if (process->host->hints && !folder_is_writable("."))
        runtime_note(process, "to name JavaScript functions, run perch in a folder that it may "
                              "write to, or start node with " MAP_OPTION " " FRAMES_OPTION
                              " --no-logfile-per-isolate --logfile=/dev/null");
    else
        runtime_note(process, "to name JavaScript functions, start Node with " VARIABLE
                              "='" MAP_OPTION " " FRAMES_OPTION "'");
}

static void settle(struct runtime *runtime, bool last) {
    delete_logs(node_of(runtime));
    if (last && runtime->process->samples >= NOTEWORTHY_SAMPLES)
        advise(node_of(runtime));
}

static void free_node(struct runtime *runtime) {
    struct node *node = node_of(runtime);
    struct ledger *ledger = jit_ledger(runtime->process->jit);
    node->may_have_new_logs = true;
    delete_logs(node);
    if (node->owns_map)
        process_view_delete(&ledger->view, ledger->map.path);
    free(node->first_folder);
    free(node->last_folder);
    free(node);
}

static bool is_machinery(const char *module, const char *function) {
    static const char *const patterns[] = {
        "v8::internal::Execution::*",
        "v8::internal::*::Invoke(v8::internal::Isolate*InvokeParams*",
    };
    for (size_t i = 0; is_node(module) && i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], function, 0) == 0)
            return true;
    return false;
}

const struct runtime_kind node_kind = {
    .claim = claim,
    .mapped = mapped,
    .settle = settle,
    .free = free_node,
    .hint = hint,
    .shares_binary = is_node,
    .is_machinery = is_machinery,
};
