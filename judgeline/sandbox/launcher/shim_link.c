#include "shim_link.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "base.h"

#define CHUNK_BYTES 65536

struct relay {
    int from, to;
    bool to_program;
    int64_t passed_bytes;
};

static struct relay relays[MAX_DESCRIPTORS];
static pthread_mutex_t counting = PTHREAD_MUTEX_INITIALIZER;
static sem_t started;
static pid_t last_thread;

int link_connect(const char *name, int type) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, RUN_FOLDER "/%s", name);
    int worker = must(socket(AF_UNIX, type | SOCK_CLOEXEC, 0), "create a socket");
    must(connect(worker, (struct sockaddr *)&address, sizeof address), "reach the worker");
    return worker;
}

void link_add(struct link *link, int end, bool to_program) {
    link->to_program[link->count] = to_program;
    link->ends[link->count++] = end;
}

int link_pipe(struct link *link, bool to_program) {
    int ends[2];
    must(pipe2(ends, O_CLOEXEC), "create a pipe");
    link_add(link, ends[to_program], to_program);
    return ends[!to_program];
}

static void report_for_duty(void) {
    last_thread = (pid_t)syscall(SYS_gettid);
    sem_post(&started);
}

static void start_thread(void *(*work)(void *), void *argument) {
    pthread_t thread;
    if ((errno = pthread_create(&thread, NULL, work, argument))) fail("cannot relay");
    sem_wait(&started);
}

/* Call it with the lock held. */
static int64_t taken_bytes(const struct relay *relay) {
    int unread = 0;
    if (relay->to >= 0) ioctl(relay->to, FIONREAD, &unread);
    return relay->passed_bytes - unread;
}

/* The pipe does not block, so the count is never behind what is in it. */
static bool feed_program(struct relay *relay, const char *bytes, size_t size) {
    while (size) {
        pthread_mutex_lock(&counting);
        ssize_t count = write(relay->to, bytes, size);
        int error = errno;
        if (count > 0) relay->passed_bytes += count, bytes += count, size -= (size_t)count;
        pthread_mutex_unlock(&counting);
        if (count < 0 && error != EAGAIN && error != EINTR) return false;
        if (count < 0) poll(&(struct pollfd){relay->to, POLLOUT, 0}, 1, -1);
    }
    return true;
}

static void *copy_until_end(void *argument) {
    struct relay *relay = argument;
    report_for_duty();
    char chunk[CHUNK_BYTES];
    bool going = true;
    while (going) {
        ssize_t count = TEMP_FAILURE_RETRY(read(relay->from, chunk, sizeof chunk));
        going = count > 0 && (relay->to_program ? feed_program(relay, chunk, (size_t)count)
                                                : write_all(relay->to, chunk, (size_t)count));
    }
    pthread_mutex_lock(&counting);
    relay->passed_bytes = taken_bytes(relay);
    close(relay->to);
    relay->to = -1;
    pthread_mutex_unlock(&counting);
    close(relay->from);
    return NULL;
}

/* The worker sends a stream's number, and gets how many bytes the program has read from it. */
static void *answer_questions(void *argument) {
    int worker = (int)(intptr_t)argument;
    report_for_duty();
    for (unsigned char index; TEMP_FAILURE_RETRY(read(worker, &index, 1)) == 1;) {
        pthread_mutex_lock(&counting);
        int64_t taken = taken_bytes(&relays[index % MAX_DESCRIPTORS]);
        pthread_mutex_unlock(&counting);
        write_all(worker, (char *)&taken, sizeof taken);
    }
    return NULL;
}

pid_t link_relay(const struct link *link) {
    sem_init(&started, 0, 0);
    for (size_t index = 0; index < link->count; index++) {
        bool to_program = link->to_program[index];
        int end = link->ends[index], worker = link_connect("streams", SOCK_STREAM);
        must(fcntl(end, F_SETFL, to_program ? O_NONBLOCK : 0), "set a stream up");
        relays[index] = (struct relay){.from = to_program ? worker : end,
                                       .to = to_program ? end : worker,
                                       .to_program = to_program};
        start_thread(copy_until_end, &relays[index]);
    }
    start_thread(answer_questions, (void *)(intptr_t)link_connect("streams", SOCK_STREAM));
    return last_thread;
}

bool write_all(int file, const char *bytes, size_t size) {
    for (ssize_t count; size; bytes += count, size -= (size_t)count)
        if ((count = TEMP_FAILURE_RETRY(write(file, bytes, size))) < 0) return false;
    return true;
}
