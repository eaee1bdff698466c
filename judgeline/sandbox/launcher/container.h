#pragma once

#include "cgroup.h"

/* The descriptors that come with a request, in order. Standard input comes only as a pipe. */
enum { ORDER_CONTROL, ORDER_REQUEST, ORDER_STDOUT, ORDER_STDERR, ORDER_STDIN };

/* What the resident launcher gives every container. */
struct jail {
    struct cgroup group;
    int bare;                     /* a mount namespace without the host's files */
    int proc;                     /* a writable /proc, which no program sees */
    uid_t first_user, user_count; /* those that a run may be given */
};

/* Tells the caller, on a run's control socket, that the sandbox failed. */
void container_report_failure(int control, int error, const char *text);

/* The life of a container's process 1. The request, then one message for each host file, arrives
 * on `resident`. It exits with success only if it has removed its cgroup. */
_Noreturn void container_main(const struct jail *jail, int resident);
