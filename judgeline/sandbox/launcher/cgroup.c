#include "cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base.h"

/* A charge that fails at the limit is at most a huge page. */
#define LARGEST_CHARGE_BYTES (2 << 20)

static int folder_count(const struct cgroup *group) {
    return group->version == 1 ? CONTROLLERS : group->version == 2;
}

struct cgroup cgroup_create(const struct cgroup *parent, const char *name) {
    struct cgroup group = {.version = parent->version};
    for (int index = 0; index < folder_count(parent); index++) {
        /* Controllers that are mounted together share one folder. */
        if (mkdirat(parent->folders[index], name, 0755) < 0 && errno != EEXIST)
            fail("cannot create a cgroup");
        int folder = openat(parent->folders[index], name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        group.folders[index] = must(folder, "open a cgroup");
    }
    if (group.version == 2) group.folders[PIDS] = group.folders[CPU] = group.folders[MEMORY];
    return group;
}

bool cgroup_remove(const struct cgroup *parent, const char *name) {
    bool gone = true;
    for (int index = 0; index < folder_count(parent); index++)
        if (unlinkat(parent->folders[index], name, AT_REMOVEDIR) < 0 && errno == EBUSY)
            gone = false;
    return gone;
}

/* Moving a whole process between groups waits for every processor. Both ways here avoid that. */
pid_t cgroup_fork(const struct cgroup *group) {
    if (group->version == 2) {
        struct clone_args arguments = {.flags = CLONE_INTO_CGROUP,
                                       .exit_signal = SIGCHLD,
                                       .cgroup = (uint64_t)group->folders[MEMORY]};
        return must(syscall(SYS_clone3, &arguments, sizeof arguments), "fork into the cgroup");
    }
    return must(fork(), "fork the program");
}

void cgroup_join(const struct cgroup *group) {
    for (int index = 0; group->version == 1 && index < CONTROLLERS; index++)
        if (!write_text(group->folders[index], "tasks", "0")) fail("cannot join the cgroup");
}

static bool write_number(int folder, const char *name, int64_t number) {
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, number);
    return write_text(folder, name, text);
}

/* Swap is turned off once, in the parent group. */
void cgroup_limit(const struct cgroup *group, const struct request *request) {
    if (!group->version) return;
    int memory = group->folders[MEMORY];
    const char *limit = group->version == 1 ? "memory.limit_in_bytes" : "memory.max";
    if (!write_number(memory, limit, request->memory_bytes)) fail("cannot limit memory");
    if (group->version == 1 &&
        !write_number(memory, "memory.memsw.limit_in_bytes", request->memory_bytes) &&
        errno != ENOENT)
        fail("cannot limit swap");
    if (!write_number(group->folders[PIDS], "pids.max", request->processes))
        fail("cannot limit processes");
}

static const char *contents(int folder, const char *name) {
    static char text[8192];
    if (!read_text(folder, name, text, sizeof text)) fail("cannot read %s", name);
    return text;
}

int64_t cgroup_cpu_us(const struct cgroup *group) {
    if (group->version == 1) return atoll(contents(group->folders[CPU], "cpuacct.usage")) / 1000;
    return field_of(contents(group->folders[CPU], "cpu.stat"), "usage_usec");
}

struct memory_use cgroup_memory(const struct cgroup *group) {
    const char *text = contents(group->folders[MEMORY], "memory.stat");
    int64_t anonymous = field_of(text, group->version == 1 ? "rss" : "anon");
    int64_t files = field_of(text, group->version == 1 ? "cache" : "file");
    int64_t in_memory_files = field_of(text, "shmem");
    return (struct memory_use){anonymous + in_memory_files, files - in_memory_files};
}

int64_t cgroup_peak_bytes(const struct cgroup *group) {
    char text[32];
    const char *name = group->version == 1 ? "memory.max_usage_in_bytes" : "memory.peak";
    return read_text(group->folders[MEMORY], name, text, sizeof text) ? atoll(text) : -1;
}

bool cgroup_out_of_memory(const struct cgroup *group, int64_t limit_bytes) {
    const char *name = group->version == 1 ? "memory.oom_control" : "memory.events";
    const char *events = contents(group->folders[MEMORY], name);
    if (field_of(events, "oom_kill") <= 0) return false;
    if (group->version == 1 ? cgroup_peak_bytes(group) + LARGEST_CHARGE_BYTES >= limit_bytes
                            : field_of(events, "oom") > 0)
        return true;
    errno = ENOMEM;
    fail("the host ran out of memory and killed the program below its limit");
}
