// A backend. For each "tcp|udp ADDRESS PORT" in its arguments, it accepts connections or echoes datagrams.
// Unlike busybox's servers it has a long queue, so many clients can connect at once.
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static int bound_socket(int type, const char *address, const char *port) {
  struct addrinfo hints = {.ai_socktype = type, .ai_flags = AI_NUMERICHOST}, *at;
  int fd = getaddrinfo(address, port, &hints, &at) == 0 ? socket(at->ai_family, type, 0) : -1;
  if (fd >= 0 && bind(fd, at->ai_addr, at->ai_addrlen) == 0) return fd;
  perror(address);
  exit(1);
}

static void accept_for_ever(int fd) {
  listen(fd, 4096);
  for (;;) close(accept(fd, NULL, NULL));
}

static void echo_for_ever(int fd) {
  for (;;) {
    char byte;
    struct sockaddr_storage client;
    socklen_t size = sizeof client;
    if (recvfrom(fd, &byte, 1, 0, (struct sockaddr *)&client, &size) > 0)
      sendto(fd, &byte, 1, 0, (struct sockaddr *)&client, size);
  }
}

int main(int count, char **words) {
  for (int n = 1; n + 2 < count; n += 3) {
    if (fork() != 0) continue;
    if (strcmp(words[n], "udp") == 0) echo_for_ever(bound_socket(SOCK_DGRAM, words[n + 1], words[n + 2]));
    else accept_for_ever(bound_socket(SOCK_STREAM, words[n + 1], words[n + 2]));
  }
  // A listener only ends if it has failed.
  wait(NULL);
  return 1;
}
