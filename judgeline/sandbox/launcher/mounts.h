/* The kernel's mount calls by descriptor, which older C libraries do not declare. */
#pragma once

#include <stdbool.h>

/* A read-only copy of the tree at `path` that is attached nowhere yet, or -1. */
int mount_detached_copy(const char *path);

bool mount_attach(int tree, const char *path);
bool mount_make_read_only(const char *path, bool with_submounts);
