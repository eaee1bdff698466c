/* Judgeline's launcher starts, limits and measures untrusted programs. */
#include <errno.h>
#include <string.h>

#include "base.h"
#include "resident.h"
#include "shim.h"

static const struct {
    const char *name;
    int (*main)(int argc, char **argv);
} MODES[] = {
    {"resident", resident_main},
    {"shim", shim_main},
};

int main(int argc, char **argv) {
    for (size_t index = 0; argc > 1 && index < COUNT(MODES); index++)
        if (!strcmp(argv[1], MODES[index].name)) return MODES[index].main(argc - 2, argv + 2);
    errno = 0;
    fail("Judgeline starts this program itself; it is not for use by hand");
}
