/* What Linux gives a container, and gVisor's kernel does not. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* Keeps this process and all that it starts from signalling the shim, and limits their number.
 * The shim's threads are process 1, and those after this process up to `last_thread`. */
void guard_shim(pid_t last_thread, int64_t processes);
