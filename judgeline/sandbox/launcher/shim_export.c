/* An entry is "KIND SIZE PATH", a NUL, and SIZE bytes. KIND is d for a folder, x for an executable
 * file and f for another. An empty entry ends the list. The worker sets the bounds, by hanging up.
 */
#include "shim_export.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base.h"
#include "shim_link.h"

#define OPEN_FOLDERS 32

static int output;
static size_t folder_length;

static bool send_heading(char kind, off_t size, const char *path) {
    return dprintf(output, "%c %lld %s%c", kind, (long long)size, path + folder_length + 1, 0) > 0;
}

static bool send_file(const char *path, const struct stat *status) {
    static char chunk[65536];
    int file = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (file < 0) return errno == EACCES;
    bool going = send_heading(status->st_mode & S_IXUSR ? 'x' : 'f', status->st_size, path);
    ssize_t count = 0;
    while (going && (count = read(file, chunk, sizeof chunk)) > 0)
        going = write_all(output, chunk, (size_t)count);
    close(file);
    return going && count == 0;
}

static int visit(const char *path, const struct stat *status, int type, struct FTW *place) {
    if (place->level == 0) return 0;
    if (type == FTW_D) return !send_heading('d', 0, path);
    return type == FTW_F && S_ISREG(status->st_mode) && !send_file(path, status);
}

void export_folder(const char *folder, int stream) {
    output = stream;
    folder_length = strlen(folder);
    char real[PATH_MAX];
    bool is_there = realpath(folder, real) && !strcmp(real, folder);
    if (!is_there || nftw(folder, visit, OPEN_FOLDERS, FTW_PHYS) == 0) write_all(output, "", 1);
    close(output);
}
