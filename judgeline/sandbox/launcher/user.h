/* The user that a program runs as. The kernel counts pending signals, processes, pipe buffers and
 * descriptors in flight by user, so runs that shared one could starve or signal each other.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* This run's user, once it is chosen. Its group is always SANDBOX_ID. */
extern uid_t program_user;

/* Picks the user at random, from a range so wide that launchers need not know of each other. */
void user_choose(uid_t first, uid_t count);

/* Whether an ordinary user started the jail, which then has no other user to give out. */
bool user_is_the_launchers(void);

/* Lets no exec grant a capability, here or in any descendant. The caller keeps those that it has. */
void user_empty_bounding_set(void);

/* Becomes that user, with no groups and no capabilities, now or after exec. The bounding set must
 * be empty already. `own_settings` is the caller's folder in a writable /proc. */
void user_become(int own_settings);
