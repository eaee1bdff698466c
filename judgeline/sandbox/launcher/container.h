#pragma once

#include "cgroup.h"

/* The descriptors that come with a request, in order. Standard input comes only as a pipe. */
enum { ORDER_CONTROL, ORDER_REQUEST, ORDER_STDOUT, ORDER_STDERR, ORDER_STDIN };

/* Tells the caller, on a run's control socket, that the sandbox failed. */
void container_report_failure(int control, int error, const char *text);

/* The life of a container's process 1. `bare_jail` is a mount namespace without the host's files;
 * the request, then one message for each host file, arrives on `resident`. */
_Noreturn void container_main(const struct cgroup *parent, int bare_jail, int resident);
