#include "root.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "base.h"
#include "mounts.h"
#include "user.h"

#define PASSWD "/.passwd" /* where the jail's /etc/passwd leads */
#define SCRATCH_INODES 16384
#define PLAIN (MS_NOSUID | MS_NODEV)
#define SEND_BYTES (1 << 30)

static bool is_system_entry(const char *path) {
    const char *others[] = {"/.", "/..", "/proc", JAIL_HOST, JAIL_CONTAINER, JAIL_LAUNCHER};
    for (size_t index = 0; index < COUNT(others); index++)
        if (!strcmp(path, others[index])) return false;
    return true;
}

/* Each folder is a mount of its own, and this namespace has its own copy to move. */
static void show_system_folders(void) {
    DIR *jail = opendir("/");
    if (!jail) fail("cannot list the jail");
    for (struct dirent *entry; (entry = readdir(jail));) {
        const char *name = entry->d_name;
        char path[NAME_MAX + 2], target[PATH_MAX] = "";
        snprintf(path, sizeof path, "/%s", name);
        if (!is_system_entry(path)) continue;
        if (entry->d_type == DT_LNK) {
            if (readlink(path, target, sizeof target - 1) < 0 || symlink(target, name) < 0)
                fail("cannot link %s", path);
        } else if (mkdir(name, 0755) < 0 || mount(path, name, NULL, MS_MOVE, NULL) < 0)
            fail("cannot mount %s", path);
    }
    closedir(jail);
}

static void name_the_user(void) {
    int file = must(open(PASSWD, O_WRONLY | O_CREAT | O_CLOEXEC, 0444), "create " PASSWD);
    must(dprintf(file, "sandbox:x:%u:%d::" SCRATCH ":/bin/sh\n", program_user, SANDBOX_ID),
         "write " PASSWD);
    close(file);
}

void root_build(void) {
    must(mount("root", JAIL_CONTAINER, "tmpfs", PLAIN, "mode=755"), "mount the root");
    must(chdir(JAIL_CONTAINER), "enter the root");
    show_system_folders();
    must(mkdir("proc", 0755), "create /proc");
    must(mount("proc", "proc", "proc", PLAIN | MS_NOEXEC | MS_RDONLY, "hidepid=2"), "mount /proc");
    if (mount("dev/null", "proc/keys", NULL, MS_BIND, NULL) < 0 && errno != ENOENT)
        fail("cannot hide /proc/keys");
    /* Only from the root of its mount namespace may a process make a user namespace. */
    if (user_is_the_launchers()) must(mount(".", "/", NULL, MS_MOVE, NULL), "move the root");
    /* What lies outside is the bare jail, with nothing of the host's. */
    must(chroot("."), "change the root");
    name_the_user();
    must(mkdir(SCRATCH, 0755), "create " SCRATCH);
    /* A tmpfs counts what it holds only if it has had bounds from the start. */
    const char *options = "mode=1777,size=1024g,nr_inodes=1m";
    must(mount("scratch", SCRATCH, "tmpfs", PLAIN, options), "mount " SCRATCH);
    must(mount("shm", SHARED_MEMORY, "tmpfs", PLAIN, options), "mount " SHARED_MEMORY);
}

static void make_folder(const char *path) {
    if (mkdir(path, 0755) == 0) must(chown(path, program_user, SANDBOX_ID), "hand over a folder");
    else if (errno != EEXIST) fail("cannot create %s", path);
}

static void make_parents(const char *path) {
    char parent[PATH_MAX];
    snprintf(parent, sizeof parent, "%s", path);
    for (char *slash = parent; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        make_folder(parent);
    }
}

static void send_all(int from, int to, const char *path) {
    for (ssize_t sent; (sent = sendfile(to, from, NULL, SEND_BYTES));)
        if (sent < 0) fail("cannot read %s", path);
}

static void copy_file(int source, const char *path, mode_t mode, bool writable) {
    mode = (mode & S_IXUSR ? 0555 : 0444) | (writable ? S_IWUSR : 0);
    int copy = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, mode);
    if (copy < 0) fail("cannot create %s", path);
    send_all(source, copy, path);
    if (writable) must(fchown(copy, program_user, SANDBOX_ID), "hand over a file");
    close(copy);
}

/* A cached page is charged to whoever read it first, so we read it, from outside the cgroup. */
static void warm_cache(const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) fail("cannot open %s", path);
    int nowhere = must(open("/dev/null", O_WRONLY | O_CLOEXEC), "open /dev/null");
    send_all(file, nowhere, path);
    close(nowhere);
    close(file);
}

static void place_from_host(const struct placement *placement, int source) {
    const char *path = placement->inside;
    struct stat status;
    must(fstat(source, &status), "examine a host file");
    if (!(fcntl(source, F_GETFL) & O_PATH)) {
        copy_file(source, path, status.st_mode, placement->kind == PLACE_COPY);
        return;
    }
    if (S_ISDIR(status.st_mode)) make_folder(path);
    else if (mknod(path, S_IFREG | 0444, 0) < 0 && errno != EEXIST) fail("cannot create %s", path);
    if (!mount_attach(source, path)) fail("cannot mount %s", path);
    if (S_ISREG(status.st_mode)) warm_cache(path);
}

void root_place(const struct placement *placement, int source) {
    make_parents(placement->inside);
    if (placement->host) place_from_host(placement, source);
    else if (placement->kind == PLACE_FOLDER) make_folder(placement->inside);
}

static void bound(const char *path, int64_t room_bytes) {
    struct statfs used;
    must(statfs(path, &used), "measure the scratch space");
    char options[96];
    snprintf(options, sizeof options, "size=%" PRId64 ",nr_inodes=%" PRId64,
             (int64_t)(used.f_blocks - used.f_bfree) * (int64_t)used.f_bsize + room_bytes,
             (int64_t)(used.f_files - used.f_ffree) + SCRATCH_INODES);
    if (mount(NULL, path, NULL, MS_REMOUNT | PLAIN, options) < 0) fail("cannot bound %s", path);
}

void root_seal(int64_t scratch_bytes) {
    bound(SCRATCH, scratch_bytes);
    bound(SHARED_MEMORY, scratch_bytes);
    if (!mount_make_read_only("/", false)) fail("cannot make the root read-only");
}
