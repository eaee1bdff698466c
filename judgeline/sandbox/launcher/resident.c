/* The resident launcher is process 1 of the bubblewrap jail. It keeps a few containers ready and
 * hands each request to one. It alone sees the host's files, read-only: containers descend from a
 * mount namespace without them, and are passed a detached mount of each path that their run names.
 *
 * When the owner's socket closes, however the owner ended, it kills every container and removes the
 * cgroups. If it is killed itself, the kernel takes the containers with it.
 */
#include "resident.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base.h"
#include "container.h"
#include "elsewhere.h"
#include "message.h"
#include "mounts.h"
#include "root.h"
#include "seccomp.h"
#include "user.h"
#include "watch.h"

#define SPARES 8
#define SMALL_INPUT_BYTES (32 << 10) /* up to here, a copy costs less than a mount */
#define REMOVAL_TRIES 2000 /* a millisecond apart */

struct spare {
    int socket; /* -1 when there is none */
    pid_t process;
};

struct resident {
    int owner, children;
    struct jail jail;
    struct spare spares[SPARES];
    size_t oldest;
};

static void split_off_bare_jail(struct resident *resident) {
    int whole = must(open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC), "open the jail");
    resident->jail.proc = must(open("/proc", O_PATH | O_CLOEXEC), "open /proc");
    must(unshare(CLONE_NEWNS), "copy the jail");
    must(umount2(JAIL_HOST, MNT_DETACH), "drop the host's files");
    must(umount2(JAIL_LAUNCHER, MNT_DETACH), "drop the launcher's file");
    must(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL), "detach the jail from the host");
    if (!mount_make_read_only("/", true)) fail("cannot make the jail read-only");
    resident->jail.bare = must(open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC), "open the jail");
    must(setns(whole, CLONE_NEWNS), "return to the jail");
    close(whole);
    must(chroot(JAIL_HOST), "enter the host's files");
    must(chdir("/"), "enter the host's files");
}

static struct spare prepare_container(const struct resident *resident) {
    const struct spare none = {-1, -1};
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0) return none;
    elsewhere_send(0); /* before the fork, which is part of that work; the child stays there */
    long child = syscall(SYS_clone, CLONE_NEWPID | SIGCHLD, NULL, NULL, NULL, NULL);
    if (child == 0) {
        close(pair[0]);
        close(resident->owner);
        close(resident->children);
        for (size_t index = 0; index < SPARES; index++) close(resident->spares[index].socket);
        container_main(&resident->jail, pair[1]);
    }
    elsewhere_return();
    close(pair[1]);
    if (child > 0) return (struct spare){pair[0], (pid_t)child};
    close(pair[0]);
    return none;
}

static bool is_readable_inside(const struct stat *status) {
    mode_t needed = S_ISDIR(status->st_mode) ? S_IROTH | S_IXOTH : S_IROTH;
    return user_is_the_launchers() || (status->st_mode & needed) == needed;
}

static int open_source(const struct placement *placement) {
    struct stat status;
    if (stat(placement->host, &status) < 0) return -1;
    bool is_file = S_ISREG(status.st_mode);
    errno = EINVAL;
    if (!is_file && !(placement->kind == PLACE_MOUNT && S_ISDIR(status.st_mode))) return -1;
    bool is_small_input = placement->kind == PLACE_STDIN && status.st_size <= SMALL_INPUT_BYTES;
    if (placement->kind != PLACE_COPY && !is_small_input && is_readable_inside(&status))
        return mount_detached_copy(placement->host);
    errno = EACCES;
    return is_file ? open(placement->host, O_RDONLY | O_CLOEXEC) : -1;
}

static bool send_source(int container, const struct placement *placement) {
    int source = open_source(placement);
    if (source < 0) {
        int error = errno;
        char text[1024];
        snprintf(text, sizeof text, "cannot show %s to the sandbox's user: %s", placement->host,
                 strerror(error));
        container_report_failure(container, error, text);
        return false;
    }
    bool sent = message_send(container, "source", &source, 1);
    close(source);
    return sent;
}

/* The container reads the request too, and is the one to report a bad one. */
static bool hand_over(struct spare spare, const struct message *order) {
    if (spare.socket < 0) return false;
    struct request request;
    bool going = !request_read(&request, order->descriptors[ORDER_REQUEST]);
    elsewhere_avoid(&request.avoided);
    elsewhere_begin_run(spare.process, &request.cores);
    bool taken = message_send(spare.socket, "run", order->descriptors, order->count);
    going = going && taken;
    for (size_t index = 0; going && index < request.placement_count; index++)
        if (request.placements[index].host)
            going = send_source(spare.socket, &request.placements[index]);
    request_free(&request);
    return taken;
}

static void discard_spare(struct resident *resident, size_t index) {
    close(resident->spares[index].socket);
    resident->spares[index].socket = -1;
}

static void serve(struct resident *resident, struct message *order) {
    bool served = order->count < ORDER_STDIN;
    for (size_t tries = 0; !served && tries < SPARES; tries++) {
        size_t index = resident->oldest++ % SPARES;
        served = hand_over(resident->spares[index], order);
        discard_spare(resident, index);
    }
    if (!served)
        container_report_failure(order->descriptors[ORDER_CONTROL], EAGAIN, "cannot fork");
    message_close(order);
}

static void remove_cgroup(const struct cgroup *parent, const char *name) {
    for (int tries = 0; !cgroup_remove(parent, name) && tries < REMOVAL_TRIES; tries++) usleep(1000);
}

static void bury_containers(const struct resident *resident, int options) {
    int status;
    for (pid_t child; (child = waitpid(-1, &status, options)) > 0;) {
        if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SUCCESS) continue;
        char name[16];
        snprintf(name, sizeof name, "%d", child);
        remove_cgroup(&resident->jail.group, name);
    }
}

/* Spares are made between requests, so that they inherit no run's descriptors. */
static void refill_spares(struct resident *resident) {
    struct pollfd deaths[SPARES];
    for (size_t index = 0; index < SPARES; index++)
        deaths[index] = (struct pollfd){resident->spares[index].socket, 0, 0};
    poll(deaths, SPARES, 0);
    for (size_t index = 0; index < SPARES; index++) {
        if (deaths[index].revents) discard_spare(resident, index);
        if (resident->spares[index].socket < 0)
            resident->spares[index] = prepare_container(resident);
    }
}

static void serve_until_owner_leaves(struct resident *resident) {
    for (;;) {
        refill_spares(resident);
        struct pollfd events[] = {{resident->owner, POLLIN, 0}, {resident->children, POLLIN, 0}};
        must(TEMP_FAILURE_RETRY(poll(events, COUNT(events), -1)), "wait for requests");
        struct signalfd_siginfo ignored;
        struct message order;
        if (read(resident->children, &ignored, sizeof ignored) > 0)
            bury_containers(resident, WNOHANG);
        else if (message_receive(resident->owner, &order)) serve(resident, &order);
        else return;
    }
}

/* The arguments are the owner's socket, the first user and the number of users; then, with a
 * cgroup, its version, its name and a descriptor of each controller's parent folder. */
int resident_main(int argc, char **argv) {
    errno = 0;
    if (getpid() != 1) fail("the resident launcher runs only as process 1 of its jail");
    if (argc != 3 && argc != 5 + CONTROLLERS) fail("wrong number of arguments");
    struct resident resident = {.owner = atoi(argv[0]), .children = watch_children()};
    memset(resident.spares, -1, sizeof resident.spares);
    resident.jail.first_user = (uid_t)atoi(argv[1]);
    resident.jail.user_count = (uid_t)atoi(argv[2]);
    struct cgroup outer = {.version = argc > 3 ? atoi(argv[3]) : 0};
    for (int index = 0; outer.version && index < CONTROLLERS; index++)
        outer.folders[index] = atoi(argv[5 + index]);
    const char *name = outer.version ? argv[4] : "";
    resident.jail.group = cgroup_create(&outer, name);

    umask(0);
    elsewhere_start();
    split_off_bare_jail(&resident);
    user_empty_bounding_set();
    seccomp_confine_launcher(outer.version);
    must(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0), "protect the launcher");
    if (message_send(resident.owner, "ready", NULL, 0)) serve_until_owner_leaves(&resident);

    kill(-1, SIGKILL);
    bury_containers(&resident, 0);
    remove_cgroup(&outer, name);
    return EXIT_SUCCESS;
}
