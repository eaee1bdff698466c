/* The steps by which a process of ours becomes the untrusted program. */
#pragma once

#include "request.h"

/* Leaves the sandbox's user, with no groups and no capabilities, now or after exec. */
void program_drop_privileges(void);

/* Sets limits and signals, and lets only `stdio` outlive an exec. */
void program_prepare(const struct request *request, const int stdio[3]);

_Noreturn void program_execute(const struct request *request);
