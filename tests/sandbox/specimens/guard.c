/* Makes one call that the sandbox may refuse, and prints "allowed" or "refused". */
#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/mount.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#define IS(name) (!strcmp(call, name))
#define MEMORY_KEY 0x4a4c
#define PROCESS_KEYRING -2

static long connect_abstract(const char *name) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    strcpy(address.sun_path + 1, name);
    return connect(socket(AF_UNIX, SOCK_STREAM, 0), (struct sockaddr *)&address,
                   offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name));
}

static long clone_into_user_namespace(void) {
    long child = syscall(SYS_clone, CLONE_NEWUSER | SIGCHLD, 0, 0, 0, 0);
    if (!child) _exit(0);
    return child;
}

static long clone3_plainly(void) {
    unsigned long long arguments[8] = {[4] = SIGCHLD};
    long child = syscall(SYS_clone3, arguments, sizeof arguments);
    if (!child) _exit(0);
    return child;
}

static long foreign_getpid(void) {
    long result = -1;
#ifdef __x86_64__
    __asm__ volatile("int $0x80" : "=a"(result) : "a"(20) : "memory");
#endif
    return result;
}

/* Takes every kind of lock, and keeps them until its input ends. */
static long hold_locks(const char *path) {
    int file = open(path, O_RDONLY);
    struct flock range = {.l_type = F_RDLCK};
    flock(file, LOCK_EX);
    fcntl(file, F_SETLK, &range);
    fcntl(file, F_OFD_SETLK, &range);
    puts("holding");
    fflush(stdout);
    return getchar();
}

static long see_lock(const char *path) {
    int file = open(path, O_RDONLY);
    struct flock range = {.l_type = F_WRLCK};
    if (flock(file, LOCK_EX | LOCK_NB) < 0) return 0;
    return fcntl(file, F_GETLK, &range) == 0 && range.l_type != F_UNLCK ? 0 : -1;
}

static long attempt(const char *call, const char *path) {
    char parameters[256] = {0};
    struct rlimit none = {0, 0};
    if (IS("unix-socket")) return socket(AF_UNIX, SOCK_STREAM, 0);
    if (IS("inet-socket")) return socket(AF_INET, SOCK_STREAM, 0);
    if (IS("inet6-socket")) return socket(AF_INET6, SOCK_DGRAM, 0);
    if (IS("netlink-socket")) return socket(AF_NETLINK, SOCK_RAW, 0);
    if (IS("vsock-socket")) return socket(AF_VSOCK, SOCK_STREAM, 0);
    if (IS("connect")) return connect_abstract(path);
    if (IS("keyring")) return syscall(SYS_add_key, "user", "name", "x", 1, PROCESS_KEYRING);
    if (IS("io-uring")) return syscall(SYS_io_uring_setup, 1, parameters);
    if (IS("unshare-user")) return unshare(CLONE_NEWUSER);
    if (IS("clone-user")) return clone_into_user_namespace();
    if (IS("mount")) return mount("none", "/tmp", "tmpfs", 0, NULL);
    if (IS("open-tree")) return syscall(SYS_open_tree, AT_FDCWD, "/tmp", 0);
    if (IS("clone3")) return clone3_plainly();
    if (IS("ptrace")) return ptrace(PTRACE_TRACEME, 0, 0, 0);
    if (IS("inotify")) return inotify_init1(0);
    if (IS("become-root")) return setuid(0);
    if (IS("limit-watchdog")) return prlimit(1, RLIMIT_NOFILE, &none, NULL);
    if (IS("i386-call")) return foreign_getpid();
    if (IS("x32-call")) return syscall(0x40000000 | SYS_getpid);
    if (IS("read")) return open(path, O_RDONLY);
    if (IS("write")) return write(open(path, O_WRONLY | O_CREAT, 0644), "x", 1);
    if (IS("write-stdin")) return write(0, "x", 1);
    if (IS("chmod-and-write")) return chmod(path, 0666), write(open(path, O_WRONLY), "x", 1);
    if (IS("create-memory")) return shmget(MEMORY_KEY, 4096, IPC_CREAT | IPC_EXCL | 0666);
    if (IS("hold-locks")) return hold_locks(path);
    if (IS("see-lock")) return see_lock(path);
    _exit(2);
}

int main(int argc, char **argv) {
    puts(attempt(argv[1], argv[argc - 1]) < 0 ? "refused" : "allowed");
    return 0;
}
