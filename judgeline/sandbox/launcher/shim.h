#pragma once

/* Process 1 of a Docker container. Its argument is "gvisor" or "linux": the kernel. */
int shim_main(int argc, char **argv);
