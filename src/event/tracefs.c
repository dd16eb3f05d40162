#include "event/tracefs.h"

#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define USUAL_PLACE "/sys/kernel/tracing"

static bool can_enter(const char *folder) {
    char *path = xasprintf("%s/events", folder);
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(path);
    return fd >= 0 && close(fd) == 0;
}

/* One that can be entered if there is one, else any, else NULL. */
static char *find_mount(void) {
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    char *found = NULL;
    for (const struct mntent *mount; mounts && (mount = getmntent(mounts));) {
        if (text_equal(mount->mnt_type, "tracefs") && (!found || can_enter(mount->mnt_dir))) {
            free(found);
            found = xstrdup(mount->mnt_dir);
        }
    }
    if (mounts)
        endmntent(mounts);
    return found;
}

static int mount_privately(void) {
    int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
    if (context < 0)
        return -1;
    int fd = syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0
                 ? (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY)
                 : -1;
    close(context);
    return fd;
}

static bool explain(const char *mount, int errnum, struct error *error) {
    if (mount)
        return error_set(error,
                         "tracepoints need access to tracefs; run as root, or: "
                         "sudo mount -o remount,mode=750,gid=%u %s",
                         getgid(), mount);
    if (errnum == ENODEV)
        return error_set(error, "this kernel was built without tracepoints (CONFIG_FTRACE)");
    if (geteuid() == 0)
        return error_set(error, "tracepoints need tracefs, which is not mounted; to mount it: "
                                "sudo mount -t tracefs nodev " USUAL_PLACE);
    return error_set(error,
                     "tracepoints need tracefs, which is not mounted; run as root, or: "
                     "sudo mount -t tracefs -o mode=750,gid=%u nodev " USUAL_PLACE,
                     getgid());
}

bool tracefs_open(struct tracefs *tracefs, struct error *error) {
    *tracefs = (struct tracefs){.private_fd = -1};
    char *mount = find_mount();
    if (mount && can_enter(mount))
        tracefs->events = xasprintf("%s/events", mount);
    else if ((tracefs->private_fd = mount_privately()) >= 0)
        tracefs->events = xasprintf("/proc/self/fd/%d/events", tracefs->private_fd);
    else
        explain(mount, errno, error);
    free(mount);
    return tracefs->events != NULL;
}

void tracefs_close(struct tracefs *tracefs) {
    if (tracefs->private_fd >= 0)
        close(tracefs->private_fd);
    free(tracefs->events);
}

char *tracepoint_field_names(const char *format) {
    struct buffer names = {0};
    /* Each is declared as in C: "field:char comm[16];" or "field:__data_loc char[] name;". */
    for (const char *start = format; (start = strstr(start, "field:")); start++) {
        const char *end = start + strcspn(start, ";\n");
        if (end[-1] == ']')
            while (end > start && *end != '[')
                end--;
        const char *name = end;
        while (name > start && (isalnum((unsigned char)name[-1]) || name[-1] == '_'))
            name--;
        if (!text_starts_with(name, "common_") && !text_starts_with(name, "__"))
            buffer_printf(&names, "%s%.*s", names.count ? ", " : "", (int)(end - name), name);
    }
    return buffer_text(&names);
}
