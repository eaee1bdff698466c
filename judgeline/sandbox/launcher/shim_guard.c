#include "shim_guard.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base.h"

#define READ(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define SKIP(test, value, yes, no) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, yes, no)

void guard_shim(pid_t last_thread, int64_t processes) {
    pid_t program = getpid();
    /* Each sandbox has its own kernel, so the user's count is this run's alone. */
    rlim_t most = (rlim_t)(processes + 1 + last_thread - program);
    must(setrlimit(RLIMIT_NPROC, &(struct rlimit){most, most}), "limit processes");

    /* The main filter has already dealt with foreign calling conventions. */
    struct sock_filter rules[] = {
        READ(nr),
        SKIP(BPF_JEQ, SYS_fcntl, 0, 2),
        READ(args[1]),
        SKIP(BPF_JEQ, F_SETSIG, 11, 12), /* it would let a file send the signal */
        SKIP(BPF_JEQ, SYS_kill, 6, 0),
        SKIP(BPF_JEQ, SYS_tkill, 5, 0),
        SKIP(BPF_JEQ, SYS_tgkill, 4, 0),
        SKIP(BPF_JEQ, SYS_rt_sigqueueinfo, 3, 0),
        SKIP(BPF_JEQ, SYS_rt_tgsigqueueinfo, 2, 0),
        SKIP(BPF_JEQ, SYS_pidfd_open, 1, 0),
        SKIP(BPF_JEQ, SYS_prlimit64, 0, 5),
        READ(args[0]),
        SKIP(BPF_JEQ, 1, 2, 0),
        SKIP(BPF_JGT, (uint32_t)program, 0, 2),
        SKIP(BPF_JGT, (uint32_t)last_thread, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {.len = COUNT(rules), .filter = rules};
    must(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), "guard the shim");
}
