/* A container is built before anyone needs it: namespaces, root, cgroup, and a second process that
 * has already joined the cgroup, lost its privileges and installed the filter. A request then only
 * adds its files and limits and lets that process exec. The program cannot be process 1, which
 * would ignore its own abort(); process 1 stays outside the cgroup as the watchdog.
 */
#include "container.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base.h"
#include "census.h"
#include "elsewhere.h"
#include "message.h"
#include "program.h"
#include "root.h"
#include "seccomp.h"
#include "tracer.h"
#include "user.h"
#include "watch.h"

#define HOST_NAME "sandbox"

struct container {
    struct cgroup group;
    pid_t program;
    int64_t runnable_before_us;
    int program_socket, children;
    struct request request;
    int start[4]; /* what the program's process needs: its three streams and the request */
    struct channels channels;
};

static int resident_socket = -1, control_socket = -1;

void container_report_failure(int control, int error, const char *text) {
    struct message report;
    snprintf(report.text, sizeof report.text, "failed %d %s", error, text);
    message_send(control, report.text, NULL, 0);
}

/* A spare container that fails reports the failure to the run that would have used it. */
static void report_failure(int error, const char *text) {
    struct message order;
    if (control_socket < 0 && message_receive(resident_socket, &order) && order.count)
        control_socket = order.descriptors[ORDER_CONTROL];
    container_report_failure(control_socket, error, text);
}

static void pass_on_failure(const struct message *report) {
    if (strncmp(report->text, "failed ", 7)) return;
    char *text;
    int error = (int)strtol(report->text + 7, &text, 10);
    report_failure(error, text + 1);
    _exit(EXIT_FAILURE);
}

static void expect(int socket, struct message *message, const char *sender) {
    errno = 0;
    if (!message_receive(socket, message)) fail("%s is gone", sender);
    pass_on_failure(message);
}

static void read_request(struct request *request, int file) {
    const char *problem = request_read(request, file);
    errno = EINVAL;
    if (problem) fail("the request is refused, as %s", problem);
}

static _Noreturn void await_start(int socket, int proc) {
    must(setsid(), "start a session");
    must(unshare(CLONE_NEWCGROUP), "hide the cgroup");
    int own_settings = program_volunteer_for_oom(proc);
    user_become(own_settings);
    close(own_settings);
    close(proc);
    seccomp_install();
    struct message start;
    if (!message_send(socket, "ready", NULL, 0) || !message_receive(socket, &start)) _exit(0);
    struct request request;
    read_request(&request, start.descriptors[3]);
    program_prepare(&request, start.descriptors);
    program_execute(&request);
}

static void fork_program(struct container *container, int proc) {
    int pair[2];
    must(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair), "create a socket");
    container->children = watch_children();
    container->program = cgroup_fork(&container->group);
    if (container->program == 0) {
        close(pair[0]);
        close(resident_socket);
        control_socket = pair[1];
        cgroup_join(&container->group);
        await_start(pair[1], proc);
    }
    close(pair[1]);
    container->program_socket = pair[0];
    struct message ready;
    expect(pair[0], &ready, "the program's process");
    if (!container->group.version) tracer_attach(container->program);
    container->runnable_before_us = census_runnable_us(container->program);
}

static int place_files(struct container *container, int *channel_ends) {
    const struct request *request = &container->request;
    int stdin_file = -1;
    for (size_t index = 0; index < request->placement_count; index++) {
        const struct placement *placement = &request->placements[index];
        struct message source = {.count = 0};
        if (placement->host) expect(resident_socket, &source, "the launcher");
        root_place(placement, source.count ? source.descriptors[0] : -1);
        message_close(&source);
        if (placement->kind >= PLACE_CHANNEL_IN)
            *channel_ends++ = channels_add(&container->channels, placement);
        if (placement->kind == PLACE_STDIN)
            stdin_file = must(open(placement->inside, O_RDONLY | O_CLOEXEC), "open the input");
    }
    return stdin_file;
}

/* The mount is read-only, so the program cannot change the pipe's mode through this descriptor. */
static int open_mounted_pipe(const char *path, int mode) {
    int end = open(path, mode | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    if (end < 0 || fcntl(end, F_SETFL, 0) < 0) fail("cannot open %s", path);
    return end;
}

static void furnish(struct container *container, const struct message *order) {
    struct request *request = &container->request;
    const int *given = order->descriptors;
    read_request(request, given[ORDER_REQUEST]);
    elsewhere_avoid(&request->avoided);
    elsewhere_return();
    int channel_ends[MAX_CHANNELS];
    int input = place_files(container, channel_ends);
    root_seal(request->scratch_bytes);
    cgroup_limit(&container->group, request);
    if (CPU_COUNT(&request->cores))
        must(sched_setaffinity(container->program, sizeof request->cores, &request->cores),
             "use the chosen cores");
    else elsewhere_recall(container->program);

    /* The program may open its pipes again by name, as /dev/stdout, though they are not its own. */
    if (order->count > ORDER_STDIN) fchmod(input = given[ORDER_STDIN], 0444);
    else if (request->stdin_pipe) input = open_mounted_pipe(request->stdin_pipe, O_RDONLY);
    if (input < 0) input = must(open(EMPTY_FILE, O_RDONLY | O_CLOEXEC), "open the empty input");
    int output = given[ORDER_STDOUT];
    fchmod(output, 0222);
    fchmod(given[ORDER_STDERR], 0222);
    if (request->stdout_pipe) {
        close(output);
        output = open_mounted_pipe(request->stdout_pipe, O_WRONLY);
    }
    int start[] = {input, output, given[ORDER_STDERR], given[ORDER_REQUEST]};
    memcpy(container->start, start, sizeof start);

    size_t channels = container->channels.count;
    if (request->held || channels) message_send(control_socket, "ready", channel_ends, channels);
    while (channels) close(channel_ends[--channels]);
}

static bool released(void) {
    char order;
    return read(control_socket, &order, 1) == 1 && order == 'r';
}

static struct facts run(struct container *container) {
    bool wanted = !container->request.held || released();
    struct watch watch = {
        .program = container->program,
        .runnable_before_us = container->runnable_before_us,
        .control = control_socket,
        .children = container->children,
        .meter = meter_start(&container->group, &container->request, container->program),
        .channels = &container->channels,
        .started_us = now_us(),
    };
    if (!wanted) kill(container->program, SIGKILL);
    else if (!message_send(container->program_socket, "start", container->start, 4))
        fail("the program's process is gone");
    for (size_t index = 0; index < COUNT(container->start); index++) close(container->start[index]);
    struct facts facts = watch_run(&watch);
    if (!wanted) facts.stop = STOP_KILLED;
    channels_close(&container->channels);

    /* Only our own code had this socket: it is closed by a successful exec. */
    struct message last_words;
    if (message_receive(container->program_socket, &last_words)) pass_on_failure(&last_words);
    return facts;
}

static _Noreturn void leave(const struct jail *jail, const char *name) {
    _exit(cgroup_remove(&jail->group, name) ? EXIT_SUCCESS : EXIT_FAILURE);
}

void container_main(const struct jail *jail, int resident) {
    resident_socket = resident;
    on_failure = report_failure;
    must(setns(jail->bare, CLONE_NEWNS), "leave the host's files");
    must(unshare(CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS), "create namespaces");
    must(sethostname(HOST_NAME, strlen(HOST_NAME)), "name the host");
    char name[16] = ""; /* our number in the jail, by which the launcher knows the cgroup too */
    must(readlink("/proc/self", name, sizeof name - 1), "read the process number");
    struct container container = {.group = cgroup_create(&jail->group, name)};
    user_choose(jail->first_user, jail->user_count);
    root_build();
    fork_program(&container, jail->proc);

    struct message order, report;
    if (!message_receive(resident, &order)) leave(jail, name);
    control_socket = order.descriptors[ORDER_CONTROL];
    furnish(&container, &order);
    /* It is opened now, before the program can touch it. */
    size_t collect = container.request.collect;
    int scratch = collect ? must(open(SCRATCH, O_PATH | O_CLOEXEC), "open " SCRATCH) : -1;
    struct facts facts = run(&container);
    facts_format(&facts, report.text, sizeof report.text);
    message_send(control_socket, report.text, &scratch, collect);
    elsewhere_send(0);
    leave(jail, name);
}
