/* The system-call filter refuses what namespaces do not separate, and the corners of the kernel
 * that no solution needs. Calls newer than this list fail as they would on an older kernel.
 *
 * A refusal is an error, not a kill, since runtimes probe for features. A few calls report success
 * and do nothing, since runtimes give up when they fail.
 *
 * The kernel compiles a filter each time it is installed, so most rules are in one that the jail
 * installs once and every run inherits. A run adds only the calls that the launcher itself needs.
 */
#include "seccomp.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "base.h"

#if defined(__x86_64__)
#define NATIVE_ABI AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define NATIVE_ABI AUDIT_ARCH_AARCH64
#else
#error "The sandbox supports x86-64 and AArch64."
#endif

#define X32_CALLS 0x40000000
#define NEW_NAMESPACES \
    (CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS | \
     CLONE_NEWCGROUP)

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define JUMP(test, value, yes, no) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, yes, no)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define ALLOW RETURN(SECCOMP_RET_ALLOW)
#define KILL RETURN(SECCOMP_RET_KILL_PROCESS)
#define ANSWER(error) RETURN(SECCOMP_RET_ERRNO | (error))
#define WHEN(value, action) JUMP(BPF_JEQ, value, 0, 1), action
#define REFUSE(call) WHEN(SYS_##call, ANSWER(EPERM))
#define PRETEND(value) WHEN(value, ANSWER(0))
/* Refuses a call whose first argument passes (or, with yes and no swapped, fails) a test. */
#define BY_FIRST_ARGUMENT(call, test, value, yes, no, error) \
    JUMP(BPF_JEQ, SYS_##call, 0, 4), LOAD(args[0]), JUMP(test, value, yes, no), ANSWER(error), ALLOW
#define REFUSE_IF(call, test, value) BY_FIRST_ARGUMENT(call, test, value, 0, 1, EPERM)
#define UNIX_ONLY(call) BY_FIRST_ARGUMENT(call, BPF_JEQ, AF_UNIX, 1, 0, EAFNOSUPPORT)

static struct sock_filter FOR_ALL[] = {
    LOAD(arch), JUMP(BPF_JEQ, NATIVE_ABI, 1, 0), KILL,
    LOAD(nr), JUMP(BPF_JGE, X32_CALLS, 0, 1), KILL,

    /* Of the calls added since Linux 5.1 only these are let through. That leaves out io_uring. */
    JUMP(BPF_JGE, SYS_pidfd_send_signal, 0, 21),
    WHEN(SYS_clone3, ALLOW), WHEN(SYS_open_tree, ALLOW), WHEN(SYS_move_mount, ALLOW),
    WHEN(SYS_mount_setattr, ALLOW),
    WHEN(SYS_pidfd_send_signal, ALLOW), WHEN(SYS_pidfd_open, ALLOW), WHEN(SYS_close_range, ALLOW),
    WHEN(SYS_openat2, ALLOW), WHEN(SYS_faccessat2, ALLOW), WHEN(SYS_epoll_pwait2, ALLOW),
    ANSWER(ENOSYS),

    UNIX_ONLY(socket), UNIX_ONLY(socketpair),
    /* Without root the watchdog, process 1, has the program's user. */
    REFUSE_IF(prlimit64, BPF_JEQ, 1),

    /* Runs share files such as libc, so locks and watches on them would carry messages. */
    JUMP(BPF_JEQ, SYS_fcntl, 0, 14), LOAD(args[1]),
    PRETEND(F_SETLK), PRETEND(F_SETLKW), PRETEND(F_OFD_SETLK), PRETEND(F_OFD_SETLKW),
    WHEN(F_SETLEASE, ANSWER(EINVAL)), WHEN(F_NOTIFY, ANSWER(EINVAL)),
    ALLOW,
    PRETEND(SYS_flock), REFUSE(fanotify_init),

    /* It stays at the priority that it was given. */
    PRETEND(SYS_sched_setscheduler), PRETEND(SYS_sched_setattr),
    PRETEND(SYS_setpriority), PRETEND(SYS_ioprio_set),
    /* It neither flushes the host's disks nor drops what other runs have cached. */
    PRETEND(SYS_sync), PRETEND(SYS_syncfs), PRETEND(SYS_fadvise64),

    REFUSE(add_key), REFUSE(request_key), REFUSE(keyctl),
    REFUSE(pivot_root), REFUSE(name_to_handle_at), REFUSE(open_by_handle_at),
    REFUSE(ptrace), REFUSE(process_vm_readv), REFUSE(process_vm_writev), REFUSE(kcmp),
    REFUSE(bpf), REFUSE(perf_event_open), REFUSE(userfaultfd), REFUSE(io_setup),
    REFUSE(vmsplice), REFUSE(move_pages), REFUSE(migrate_pages), REFUSE(syslog), REFUSE(quotactl),
    REFUSE(acct), REFUSE(swapon), REFUSE(swapoff), REFUSE(reboot), REFUSE(kexec_load),
    REFUSE(init_module), REFUSE(finit_module), REFUSE(delete_module),
#ifdef __x86_64__
    REFUSE(inotify_init), REFUSE(modify_ldt), REFUSE(iopl), REFUSE(ioperm), REFUSE(uselib),
#endif
    ALLOW,
};

static struct sock_filter FOR_PROGRAMS[] = {
    LOAD(nr),
    /* A filter cannot read the flags of clone3, and the C library falls back to clone. */
    WHEN(SYS_clone3, ANSWER(ENOSYS)), REFUSE_IF(clone, BPF_JSET, NEW_NAMESPACES),
    REFUSE(unshare), REFUSE(setns), REFUSE(chroot), REFUSE(mount), REFUSE(umount2),
    REFUSE(open_tree), REFUSE(move_mount), REFUSE(mount_setattr),
    REFUSE(inotify_init1), PRETEND(SYS_sched_setaffinity),
    ALLOW,
};

static void install(struct sock_filter *rules, unsigned short count) {
    struct sock_fprog program = {.len = count, .filter = rules};
    must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "give up new privileges");
    must(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), "install the system-call filter");
}

void seccomp_confine_launcher(void) {
    static bool confined; /* inherited, as the filter is */
    if (!confined) install(FOR_ALL, COUNT(FOR_ALL));
    confined = true;
}

void seccomp_install(void) {
    seccomp_confine_launcher();
    install(FOR_PROGRAMS, COUNT(FOR_PROGRAMS));
}
