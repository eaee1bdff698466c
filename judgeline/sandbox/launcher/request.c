#include "request.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base.h"

#define DAY_MS INT64_C(86400000)
#define TIB (INT64_C(1) << 40)

struct parser {
    char *next, *end;
    size_t arguments, variables, channels;
};

static const struct {
    const char *key;
    size_t offset;
    int64_t floor, ceiling;
} LIMITS[] = {
    {"cpu_ms", offsetof(struct request, cpu_ms), 1, 7 * DAY_MS},
    {"wall_ms", offsetof(struct request, wall_ms), 1, 7 * DAY_MS},
    {"memory_bytes", offsetof(struct request, memory_bytes), 1 << 20, TIB},
    {"processes", offsetof(struct request, processes), 1, 32768},
    {"scratch_bytes", offsetof(struct request, scratch_bytes), 1, TIB},
    {"stack_bytes", offsetof(struct request, stack_bytes), 0, TIB},
    {"file_bytes", offsetof(struct request, file_bytes), 0, TIB},
};

static const char *const PLACEMENTS[] = {
    [PLACE_MOUNT] = "mount",           [PLACE_FILE] = "file",
    [PLACE_STDIN] = "stdin",           [PLACE_COPY] = "copy",
    [PLACE_FOLDER] = "folder",         [PLACE_CHANNEL_IN] = "channel_in",
    [PLACE_CHANNEL_OUT] = "channel_out", [PLACE_CHANNEL_LOG] = "channel_log",
};

static char *take(struct parser *parser) {
    if (parser->next == parser->end) return NULL;
    char *text = parser->next;
    parser->next += strlen(text) + 1;
    return text;
}

/* Returns -1 for anything but plain digits. */
static int64_t number_in(const char *text) {
    size_t digits = strspn(text, "0123456789");
    return digits && digits <= 18 && !text[digits] ? strtoll(text, NULL, 10) : -1;
}

static bool is_plain_path(const char *path) {
    size_t length = path ? strlen(path) : 0;
    if (!length || length >= PATH_MAX || path[0] != '/' || strstr(path, "/../")) return false;
    return length < 3 || strcmp(path + length - 3, "/..") != 0;
}

static int64_t *limit_in(struct request *request, size_t index) {
    return (int64_t *)((char *)request + LIMITS[index].offset);
}

static const char *add_placement(struct request *request, struct parser *parser,
                                 enum placement_kind kind, const char *inside) {
    struct placement placement = {.kind = kind, .inside = inside};
    if (!is_plain_path(inside)) return "a path in the container is not absolute and plain";
    if (kind <= PLACE_COPY) {
        placement.host = take(parser);
        if (!placement.host || placement.host[0] != '/') return "a host path is not absolute";
    }
    if (kind >= PLACE_CHANNEL_IN && ++parser->channels > MAX_CHANNELS) return "too many channels";
    request->placements[request->placement_count++] = placement;
    return NULL;
}

static const char *add_entry(struct request *request, struct parser *parser, const char *key) {
    char *value = take(parser);
    if (!value) return "a key has no value";
    for (size_t kind = 0; kind < COUNT(PLACEMENTS); kind++)
        if (!strcmp(key, PLACEMENTS[kind])) return add_placement(request, parser, kind, value);
    for (size_t index = 0; index < COUNT(LIMITS); index++)
        if (!strcmp(key, LIMITS[index].key)) {
            *limit_in(request, index) = number_in(value);
            return NULL;
        }
    if (!strcmp(key, "core") || !strcmp(key, "avoid")) {
        int64_t core = number_in(value);
        if (core < 0 || core >= CPU_SETSIZE) return "a core is out of range";
        CPU_SET((size_t)core, strcmp(key, "core") ? &request->avoided : &request->cores);
    } else if (!strcmp(key, "argument")) request->argv[parser->arguments++] = value;
    else if (!strcmp(key, "variable")) request->environment[parser->variables++] = value;
    else if (!strcmp(key, "working_folder")) request->working_folder = value;
    else if (!strcmp(key, "stdin_pipe")) request->stdin_pipe = value;
    else if (!strcmp(key, "stdout_pipe")) request->stdout_pipe = value;
    else if (!strcmp(key, "held")) request->held = number_in(value) == 1;
    else if (!strcmp(key, "ignore_sigpipe")) request->ignore_sigpipe = number_in(value) == 1;
    else if (!strcmp(key, "stderr_to_stdout")) request->stderr_to_stdout = number_in(value) == 1;
    else if (!strcmp(key, "collect")) request->collect = number_in(value) == 1;
    else if (!strcmp(key, "untrusted_executable"))
        request->untrusted_executable = number_in(value) == 1;
    else return "a key is unknown";
    return NULL;
}

const char *request_parse(struct request *request, char *bytes, size_t size) {
    *request = (struct request){0};
    if (!size || bytes[size - 1]) return "it is cut short";
    size_t strings = 0;
    for (size_t index = 0; index < size; index++) strings += !bytes[index];
    size_t room = strings / 2 + 1;
    request->argv = calloc(room, sizeof *request->argv);
    request->environment = calloc(room, sizeof *request->environment);
    request->placements = calloc(room, sizeof *request->placements);
    if (!request->argv || !request->environment || !request->placements) return "no memory";

    struct parser parser = {.next = bytes, .end = bytes + size};
    for (const char *key; (key = take(&parser));) {
        const char *problem = add_entry(request, &parser, key);
        if (problem) return problem;
    }
    for (size_t index = 0; index < COUNT(LIMITS); index++) {
        int64_t limit = *limit_in(request, index);
        if (limit < LIMITS[index].floor || limit > LIMITS[index].ceiling)
            return "a limit is missing or out of range";
    }
    if (!is_plain_path(request->working_folder)) return "the working folder is not a plain path";
    return parser.arguments ? NULL : "it names no program";
}

const char *request_read(struct request *request, int file) {
    *request = (struct request){0};
    struct stat status;
    if (fstat(file, &status) < 0 || status.st_size > MAX_REQUEST_BYTES) return "it is too long";
    size_t size = (size_t)status.st_size;
    char *bytes = malloc(size + 1);
    bool whole = bytes && pread(file, bytes, size, 0) == status.st_size;
    const char *problem = whole ? request_parse(request, bytes, size) : "it cannot be read";
    request->bytes = bytes;
    return problem;
}

void request_free(struct request *request) {
    free(request->argv);
    free(request->environment);
    free(request->placements);
    free(request->bytes);
}
