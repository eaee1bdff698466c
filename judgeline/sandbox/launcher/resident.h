#pragma once

/* Arguments: the owner's socket; then, with cgroups, their version, the name of this sandbox's
 * group, and a descriptor of the folder that holds it for each of memory, pids and CPU. */
int resident_main(int argc, char **argv);
