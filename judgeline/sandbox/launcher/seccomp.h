#pragma once

/* Filters the system calls of this process and all that it starts. It cannot be undone. */
void seccomp_install(void);
