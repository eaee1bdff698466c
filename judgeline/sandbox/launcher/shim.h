#pragma once

/* Process 1 of a Docker container. Its argument is "direct", or "relayed" under gVisor. */
int shim_main(int argc, char **argv);
