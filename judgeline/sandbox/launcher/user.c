#include "user.h"

#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base.h"

uid_t program_user = SANDBOX_ID;

void user_choose(uid_t first, uid_t count) {
    uid_t chance;
    must(getrandom(&chance, sizeof chance, 0), "choose a user");
    program_user = first + chance % count;
}

bool user_is_the_launchers(void) { return getuid() == SANDBOX_ID; }

void user_empty_bounding_set(void) {
    for (int capability = 0; prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) == 0; capability++) {}
    if (errno != EINVAL) fail("cannot empty the bounding set");
}

/* Since Linux 5.14 each user namespace has its own counts of signals and locked memory. */
static void enter_own_user_namespace(int own_settings) {
    if (unshare(CLONE_NEWUSER) < 0) return; /* The host may allow no more of them. */
    char map[32];
    snprintf(map, sizeof map, "%d %d 1", SANDBOX_ID, SANDBOX_ID);
    if (!write_text(own_settings, "uid_map", map) || !write_text(own_settings, "gid_map", map))
        fail("cannot map the user");
    user_empty_bounding_set(); /* A new user namespace has a full one. */
}

void user_become(int own_settings) {
    if (user_is_the_launchers()) enter_own_user_namespace(own_settings);
    else {
        must(setgroups(0, NULL), "drop the groups");
        must(setresgid(SANDBOX_ID, SANDBOX_ID, SANDBOX_ID), "change the group");
        must(setresuid(program_user, program_user, program_user), "change the user");
    }
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    must(syscall(SYS_capset, &header, none), "drop the capabilities");
}
