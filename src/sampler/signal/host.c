#include "sampler/signal/host.h"

#include "base/text.h"
#include "event/permissions.h"
#include "os/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LAUNCH_PATIENCE (250 * MILLISECOND)

enum { FEWEST_GROUPS = 4, BASE_GROUPS = 28, GROUPS_FOR_A_CPU = 2 };

/* The agent as a shared library; see image.c. */
extern const char agent_image[], agent_image_end[];

/* Where there is no memfd_create, or such a file may not be executed, a folder may do. */
static const char *const places[] = {NULL, "/dev/shm", "/tmp", "/var/tmp", "."};

static int create_file(const char *folder, const char *name) {
    return folder ? open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600)
                  : memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
}

static bool write_agent(int fd) {
    size_t size = (size_t)(agent_image_end - agent_image);
    if (write(fd, agent_image, size) != (ssize_t)size)
        return false;
    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE | F_SEAL_SEAL);
    void *code = mmap(NULL, size, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
    return code != MAP_FAILED && munmap(code, size) == 0;
}

static bool map_area(struct agent_host *host) {
    size_t size = area_size(host->group_count);
    if (ftruncate(host->area_fd, (off_t)size) != 0)
        return false;
    /* In a folder, running out of room later would be a SIGBUS in the program. */
    if (fcntl(host->area_fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0 &&
        fallocate(host->area_fd, 0, 0, (off_t)size) != 0)
        return false;
    void *area = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, host->area_fd, 0);
    host->area = area == MAP_FAILED ? NULL : area;
    return host->area;
}

static void close_files(struct agent_host *host) {
    if (host->agent_fd >= 0)
        close(host->agent_fd);
    if (host->area_fd >= 0)
        close(host->area_fd);
    host->agent_fd = host->area_fd = -1;
}

static bool create_files(struct agent_host *host, struct error *error) {
    int errnum = 0;
    for (size_t i = permissions_filter_refuses(SYS_memfd_create); i < COUNT_OF(places); i++) {
        if ((host->agent_fd = create_file(places[i], "perch-agent")) >= 0 &&
            (host->area_fd = create_file(places[i], "perch-samples")) >= 0 &&
            write_agent(host->agent_fd) && map_area(host))
            return true;
        errnum = errnum ? errnum : errno;
        close_files(host);
    }
    return error_system(error, errnum, "there is nowhere to put its library and its samples");
}

bool agent_host_open(struct agent_host *host, uint64_t size, struct error *error) {
    size_t groups = size ? size / AREA_GROUP_SIZE
                         : BASE_GROUPS + GROUPS_FOR_A_CPU * (size_t)sysconf(_SC_NPROCESSORS_ONLN);
    groups = MIN_OF(MAX_OF(groups, (size_t)FEWEST_GROUPS), (size_t)AREA_GROUP_LIMIT);
    *host = (struct agent_host){-1, -1, NULL, groups};
    if (!create_files(host, error))
        return false;
    struct area *area = host->area;
    area->group_count = (uint32_t)groups;
    area->recorder_pid = getpid();
    snprintf(area->agent_path, AREA_PATH_SIZE, "/proc/%d/fd/%d", getpid(), host->agent_fd);
    snprintf(area->area_path, AREA_PATH_SIZE, "/proc/%d/fd/%d", getpid(), host->area_fd);
    area->agent_file = file_identity_of(area->agent_path);
    memcpy(host->agent_path, area->agent_path, AREA_PATH_SIZE);
    host->agent_inode = area->agent_file.inode;
    area->loader = preload_loader_of("/proc/self/exe");
    area->pid_namespace = file_identity_of("/proc/self/ns/pid");
    if (!area->agent_file.inode)
        return error_set(error, "it needs /proc, as mounted for this PID namespace");
    return prctl(PR_GET_DUMPABLE) == 1 || geteuid() == 0 ||
           error_set(error, "perch has privileges, so the command could not reach its library");
}

void agent_host_announce(const struct agent_host *host, string_vec *environment) {
    const char *others = getenv("LD_PRELOAD");
    vec_push(environment, xasprintf("LD_PRELOAD=%s%s%s", others ? others : "", others ? ":" : "",
                                    host->area->agent_path));
    vec_push(environment, xasprintf(AREA_VARIABLE "=%s", host->area->area_path));
    host->area->launching++;
}

bool agent_host_holds(const struct agent_host *host, const struct raw_map *map) {
    return map->inode == host->agent_inode && text_ends_with(map->path, " (deleted)");
}

struct found {
    uint64_t time;
    size_t block;
};
typedef VEC(struct found) found_vec;

static int by_time(const void *a, const void *b) {
    return ORDER_OF(((const struct found *)a)->time, ((const struct found *)b)->time);
}

/* Later ones are left, since a record that their thread wrote before them may have been missed. */
static void find_ready(const struct agent_host *host, uint64_t time, found_vec *found) {
    for (size_t group = 0; group < host->group_count; group++) {
        for (uint64_t ready = host->area->groups[group].ready; ready; ready &= ready - 1) {
            size_t block = group * AREA_GROUP_BLOCKS + (size_t)__builtin_ctzll(ready);
            uint64_t written = area_record(host->area, block)->time;
            if (written < time)
                vec_push(found, (struct found){written, block});
        }
    }
}

void agent_host_drain(struct agent_host *host, uint64_t time,
                      void (*take)(void *context, const struct record *record, struct cursor bytes),
                      void *context) {
    found_vec found = {0};
    find_ready(host, time, &found);
    vec_sort(&found, by_time);
    vec_each (one, &found) {
        const struct record *shared = area_record(host->area, one->block);
        struct record record = *shared;
        size_t most = AREA_GROUP_BLOCKS - one->block % AREA_GROUP_BLOCKS;
        size_t blocks = MIN_OF((size_t)MAX_OF(record.blocks, 1U), most);
        record.name[AREA_NAME_SIZE - 1] = '\0';
        record.time = one->time;
        if (record.size <= blocks * AREA_BLOCK_SIZE - sizeof record)
            take(context, &record, cursor_over(shared + 1, record.size));
        struct area_group *group = &host->area->groups[one->block / AREA_GROUP_BLOCKS];
        group->ready &= ~area_run(one->block, 1);
        group->claimed &= ~area_run(one->block, blocks);
    }
    vec_free(&found);
}

void agent_host_close(struct agent_host *host) {
    struct area *area = host->area;
    if (area) {
        area->state = AREA_FINISHED;
        uint64_t until = MIN_OF(area->launched_at, clock_monotonic()) + LAUNCH_PATIENCE;
        while (area->launching && clock_monotonic() < until)
            usleep(500);
        munmap(area, area_size(host->group_count));
    }
    close_files(host);
}
