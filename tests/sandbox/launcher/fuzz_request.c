/* Feeds the request parser, and checks what the launcher relies on in a request that it accepts. */
#include <assert.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "request.h"

static const char *start, *end;

static void check_text(const char *text) {
    assert(text >= start && text + strlen(text) < end);
}

static void check_inner_path(const char *path) {
    check_text(path);
    assert(path[0] == '/' && strlen(path) < PATH_MAX);
    for (const char *part = path; part; part = strchr(part + 1, '/'))
        assert(strcspn(part + 1, "/") != 2 || strncmp(part + 1, "..", 2));
}

static void check(const struct request *request) {
    const int64_t limits[] = {request->cpu_ms, request->wall_ms, request->memory_bytes,
                              request->processes, request->scratch_bytes};
    for (size_t index = 0; index < sizeof limits / sizeof *limits; index++)
        assert(limits[index] > 0 && limits[index] < INT64_MAX / 2000); /* scaled, then added to */
    assert(request->argv[0]);
    for (char **text = request->argv; *text; text++) check_text(*text);
    for (char **text = request->environment; *text; text++) check_text(*text);
    check_inner_path(request->working_folder);
    size_t channels = 0;
    for (size_t index = 0; index < request->placement_count; index++) {
        const struct placement *placement = &request->placements[index];
        check_inner_path(placement->inside);
        assert((placement->host != NULL) == (placement->kind <= PLACE_COPY));
        if (placement->host) check_text(placement->host), assert(placement->host[0] == '/');
        channels += placement->kind >= PLACE_CHANNEL_IN;
    }
    assert(channels <= MAX_CHANNELS);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *bytes = memcpy(malloc(size), data, size);
    start = bytes;
    end = bytes + size;
    struct request request;
    if (!request_parse(&request, bytes, size)) check(&request);
    request_free(&request);
    free(bytes);
    return 0;
}
