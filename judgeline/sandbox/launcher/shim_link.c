#include "shim_link.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "base.h"

#define CHUNK_BYTES 65536

struct relay {
    int from, to;
    pid_t thread;
    sem_t started;
};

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

static void *copy_until_end(void *argument) {
    struct relay *relay = argument;
    relay->thread = (pid_t)syscall(SYS_gettid);
    sem_post(&relay->started);
    char chunk[CHUNK_BYTES];
    for (ssize_t count; (count = TEMP_FAILURE_RETRY(read(relay->from, chunk, sizeof chunk))) > 0;)
        if (!write_all(relay->to, chunk, (size_t)count)) break;
    close(relay->from);
    close(relay->to);
    return NULL;
}

pid_t link_relay(const struct link *link) {
    static struct relay relays[MAX_DESCRIPTORS];
    for (size_t index = 0; index < link->count; index++) {
        struct relay *relay = &relays[index];
        int end = link->ends[index], worker = link_connect("streams", SOCK_STREAM);
        must(fcntl(end, F_SETFL, 0), "make a stream blocking");
        relay->from = link->to_program[index] ? worker : end;
        relay->to = link->to_program[index] ? end : worker;
        sem_init(&relay->started, 0, 0);
        pthread_t thread;
        if ((errno = pthread_create(&thread, NULL, copy_until_end, relay))) fail("cannot relay");
        sem_wait(&relay->started);
    }
    return relays[link->count - 1].thread;
}

bool write_all(int file, const char *bytes, size_t size) {
    for (ssize_t count; size; bytes += count, size -= (size_t)count)
        if ((count = TEMP_FAILURE_RETRY(write(file, bytes, size))) < 0) return false;
    return true;
}
