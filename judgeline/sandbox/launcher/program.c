#include "program.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/close_range.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "base.h"

#define OPEN_FILES 4096
#define EXIT_CANNOT_EXECUTE 126

void program_drop_privileges(void) {
    for (int capability = 0; prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) == 0; capability++) {}
    if (errno != EINVAL) fail("cannot empty the bounding set");
    if (getuid() != SANDBOX_ID) {
        must(setgroups(0, NULL), "drop the groups");
        must(setresgid(SANDBOX_ID, SANDBOX_ID, SANDBOX_ID), "change the group");
        must(setresuid(SANDBOX_ID, SANDBOX_ID, SANDBOX_ID), "change the user");
    }
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    must(syscall(SYS_capset, &header, none), "drop the capabilities");
}

static void limit(int resource, rlim_t wanted) {
    struct rlimit bounds;
    must(getrlimit(resource, &bounds), "read a resource limit");
    if (wanted < bounds.rlim_max) bounds.rlim_max = wanted;
    bounds.rlim_cur = bounds.rlim_max;
    must(setrlimit(resource, &bounds), "set a resource limit");
}

/* The ceiling stays: many solutions begin by raising their stack, and the memory limit binds it. */
static void limit_stack(rlim_t wanted) {
    struct rlimit bounds;
    must(getrlimit(RLIMIT_STACK, &bounds), "read the stack limit");
    bounds.rlim_cur = wanted < bounds.rlim_max ? wanted : bounds.rlim_max;
    must(setrlimit(RLIMIT_STACK, &bounds), "set the stack limit");
}

static void set_limits(const struct request *request) {
    /* Each thread reserves a stack of this size, and the kernel refuses more than it has. */
    struct sysinfo host;
    must(sysinfo(&host), "read the size of memory");
    rlim_t largest = (rlim_t)host.totalram * host.mem_unit / 2;
    rlim_t stack = (rlim_t)request->memory_bytes;
    limit_stack(stack < largest ? stack : largest);
    limit(RLIMIT_CORE, 1); /* unlike 0, this also keeps the host's crash reporter away */
    limit(RLIMIT_NOFILE, OPEN_FILES);
    setrlimit(RLIMIT_MSGQUEUE, &(struct rlimit){0, 0}); /* only gVisor refuses to lower it */
    /* Runtimes reserve far more address space and file size than they use. */
    limit(RLIMIT_AS, RLIM_INFINITY);
    limit(RLIMIT_DATA, RLIM_INFINITY);
    limit(RLIMIT_FSIZE, RLIM_INFINITY);
    limit(RLIMIT_CPU, RLIM_INFINITY);
    limit(RLIMIT_NPROC, RLIM_INFINITY); /* it counts every run together */
}

static void reset_signals(bool ignore_sigpipe) {
    for (int number = 1; number < NSIG; number++) signal(number, SIG_DFL);
    if (ignore_sigpipe) signal(SIGPIPE, SIG_IGN);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

/* A kernel without this call, such as gVisor's, only meets the shim, which opens nothing else. */
static void close_the_rest_at_exec(void) { syscall(SYS_close_range, 3, ~0U, CLOSE_RANGE_CLOEXEC); }

void program_prepare(const struct request *request, const int stdio[3]) {
    for (int number = 0; number < 3; number++) must(dup2(stdio[number], number), "connect a stream");
    close_the_rest_at_exec();
    if (chdir(request->working_folder) < 0) fail("cannot enter %s", request->working_folder);
    umask(022);
    set_limits(request);
    reset_signals(request->ignore_sigpipe);
}

static bool is_the_hosts_fault(int error) {
    return error == EACCES || error == ETXTBSY || error == EAGAIN || error == EMFILE ||
           error == ENFILE || error == EIO;
}

void program_execute(const struct request *request) {
    environ = request->environment;
    const char *command = request->argv[0];
    execvp(command, request->argv);

    /* A source can ask for a binary that no kernel loads. That is the program's own failure. */
    int error = errno;
    if (!is_the_hosts_fault(error) && strchr(command, '/') && access(command, X_OK) == 0) {
        dprintf(STDERR_FILENO, "%s cannot be loaded: %s\n", command, strerror(error));
        _exit(EXIT_CANNOT_EXECUTE);
    }
    errno = error;
    fail("cannot run %s", command);
}
