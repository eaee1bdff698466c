#include "message.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union attachments {
    struct cmsghdr alignment;
    char bytes[CMSG_SPACE(MAX_DESCRIPTORS * sizeof(int))];
};

bool message_send(int socket, const char *text, const int *descriptors, size_t count) {
    union attachments attached = {.bytes = {0}};
    struct iovec body = {(char *)text, strlen(text)};
    struct msghdr header = {.msg_iov = &body, .msg_iovlen = 1};
    if (count) {
        header.msg_control = attached.bytes;
        header.msg_controllen = CMSG_SPACE(count * sizeof(int));
        attached.alignment.cmsg_level = SOL_SOCKET;
        attached.alignment.cmsg_type = SCM_RIGHTS;
        attached.alignment.cmsg_len = CMSG_LEN(count * sizeof(int));
        memcpy(CMSG_DATA(&attached.alignment), descriptors, count * sizeof(int));
    }
    return TEMP_FAILURE_RETRY(sendmsg(socket, &header, MSG_NOSIGNAL)) >= 0;
}

bool message_receive(int socket, struct message *message) {
    union attachments attached;
    struct iovec body = {message->text, sizeof message->text - 1};
    struct msghdr header = {.msg_iov = &body,
                            .msg_iovlen = 1,
                            .msg_control = attached.bytes,
                            .msg_controllen = sizeof attached.bytes};
    ssize_t length = TEMP_FAILURE_RETRY(recvmsg(socket, &header, MSG_CMSG_CLOEXEC));
    message->count = 0;
    if (length <= 0) return false;
    message->text[length] = '\0';
    struct cmsghdr *rights = CMSG_FIRSTHDR(&header);
    if (rights && rights->cmsg_type == SCM_RIGHTS) {
        message->count = (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int);
        memcpy(message->descriptors, CMSG_DATA(rights), message->count * sizeof(int));
    }
    return true;
}

void message_close(struct message *message) {
    while (message->count) close(message->descriptors[--message->count]);
}
