/* One run, as judgeline/sandbox/wire.py writes it.
 *
 * A request is a series of NUL-ended strings: a key, then that key's values.
 */
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_CHANNELS 32
#define MAX_REQUEST_BYTES (8 << 20)

enum placement_kind {
    PLACE_MOUNT,       /* a host folder, read-only */
    PLACE_FILE,        /* a host file, read-only */
    PLACE_STDIN,       /* the same, and it becomes standard input */
    PLACE_COPY,        /* a writable copy of a host file */
    PLACE_FOLDER,      /* an empty, writable folder */
    PLACE_CHANNEL_IN,  /* a named pipe that the program reads */
    PLACE_CHANNEL_OUT, /* one that it writes, until it first closes it */
    PLACE_CHANNEL_LOG, /* one that it writes, and may open again until the run ends */
};

struct placement {
    enum placement_kind kind;
    const char *host; /* NULL for folders and channels */
    const char *inside;
};

struct request {
    int64_t cpu_ms, wall_ms, memory_bytes, processes, scratch_bytes;
    int64_t stack_bytes, file_bytes; /* 0: the request sets none */
    bool held, ignore_sigpipe, collect, untrusted_executable, stderr_to_stdout;
    cpu_set_t cores; /* empty: any */
    cpu_set_t avoided; /* where runs are timed by the wall clock, so that our own work keeps off */
    const char *working_folder;
    const char *stdin_pipe, *stdout_pipe; /* FIFOs in a mounted folder, or NULL */
    char **argv, **environment; /* both end with NULL */
    struct placement *placements;
    size_t placement_count;
    char *bytes; /* what the strings point into, when the request owns it */
};

/* Both return NULL, or what is wrong. Call request_free in either case. */
const char *request_parse(struct request *request, char *bytes, size_t size);
const char *request_read(struct request *request, int file);

void request_free(struct request *request);
