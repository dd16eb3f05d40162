#include "event/cgroup.h"

#include "base/text.h"
#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <mntent.h>
#include <sys/stat.h>
#include <sys/vfs.h>

char *cgroup_find_mount(void) {
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    char *found = NULL;
    for (const struct mntent *mount; mounts && (mount = getmntent(mounts));) {
        bool v1 = text_equal(mount->mnt_type, "cgroup") && hasmntopt(mount, "perf_event");
        if (v1 || (!found && text_equal(mount->mnt_type, "cgroup2"))) {
            free(found);
            found = xstrdup(mount->mnt_dir);
        }
        if (v1)
            break;
    }
    if (mounts)
        endmntent(mounts);
    return found;
}

/* The device of a cgroup's folder, which tells its hierarchy; 0 for anything else. */
static dev_t hierarchy_of(const char *path) {
    struct statfs system;
    struct stat status;
    if (statfs(path, &system) != 0 || stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return 0;
    bool is_cgroup = system.f_type == CGROUP_SUPER_MAGIC || system.f_type == CGROUP2_SUPER_MAGIC;
    return is_cgroup ? status.st_dev : 0;
}

static char *find_under(const char *mount, const char *name, struct error *error) {
    dev_t wanted = hierarchy_of(mount), given = *name == '/' ? hierarchy_of(name) : 0;
    char *folder = given ? xstrdup(name) : xasprintf("%s/%s", mount, name + strspn(name, "/"));
    if (wanted && hierarchy_of(folder) == wanted)
        return folder;
    if (given)
        error_fill(error, 0, false, "%s is in a hierarchy without perf events; use one under %s",
                   name, mount);
    else
        error_fill(error, 0, false, "there is no cgroup '%s' under %s", name, mount);
    free(folder);
    return NULL;
}

char *cgroup_find(const char *name, struct error *error) {
    char *mount = cgroup_find_mount();
    if (!mount) {
        error_fill(error, 0, false, "neither cgroup v2 nor v1's perf_event is mounted");
        return NULL;
    }
    char *folder = find_under(mount, name, error);
    free(mount);
    return folder;
}

static bool read_ids(const char *folder, const char *file, int_vec *ids) {
    char *path = xasprintf("%s/%s", folder, file);
    struct buffer contents = {0};
    bool found = file_read(path, 64 << 20, &contents, NULL);
    for (char *next = buffer_text(&contents), *end;; next = end) {
        long id = strtol(next, &end, 10);
        if (end == next)
            break;
        if (id > 0) /* a thread outside this PID namespace reads 0 */
            vec_push(ids, (int)id);
    }
    vec_free(&contents);
    free(path);
    return found;
}

int cgroup_open(const char *folder, struct error *error) {
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        error_fill(error, errno, false, "cannot open %s", folder);
    return fd;
}

void cgroup_list_threads(const char *folder, int_vec *tids) {
    string_vec names = {0};
    if (file_list_folder(folder, &names) && !read_ids(folder, "cgroup.threads", tids))
        read_ids(folder, "tasks", tids);
    vec_each (name, &names) {
        char *below = xasprintf("%s/%s", folder, *name);
        cgroup_list_threads(below, tids);
        free(below);
    }
    string_vec_free(&names);
}
