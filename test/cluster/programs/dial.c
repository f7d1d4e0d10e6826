// A client that uses the C library's own resolver, and connects to every address that it returns.
//
// It reads lines of "ID HOST PORT tcp|udp", and prints "ID ADDRESS SUCCESSES FAILURES" for each address. A name that
// does not resolve is printed as the address "-" with one failure.
#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

// kube-proxy picks a backend at random. The odds of missing one of three in this many tries are 1 in 10 billion.
#define TRIES 60
#define TIMEOUT_SECONDS 4

// A reset comes at once. A slow failure is a timeout, or an ICMP error that the kernel was rationing.
enum outcome { CONNECTED, FAILED, FAILED_SLOWLY };

static enum outcome failure_after(int seconds) { return seconds == 0 ? FAILED : FAILED_SLOWLY; }

// It gives up a little before TCP would send its packet again.
static int ready_within_a_second(int fd, short event) {
  return poll(&(struct pollfd){.fd = fd, .events = event}, 1, 900) > 0;
}

static enum outcome await_handshake(int fd) {
  for (int second = 0; second < TIMEOUT_SECONDS; second++) {
    if (!ready_within_a_second(fd, POLLOUT)) continue;
    int error;
    getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    return error ? failure_after(second) : CONNECTED;
  }
  return FAILED_SLOWLY;
}

static enum outcome await_echo(int fd) {
  char byte = 0;
  for (int second = 0; second < TIMEOUT_SECONDS; second++) {
    if (send(fd, &byte, 1, 0) < 0) return failure_after(second);
    if (ready_within_a_second(fd, POLLIN)) return recv(fd, &byte, 1, 0) < 0 ? failure_after(second) : CONNECTED;
  }
  return FAILED_SLOWLY;
}

static enum outcome try_once(const struct addrinfo *to) {
  int fd = socket(to->ai_family, to->ai_socktype | SOCK_NONBLOCK, 0);
  // Closing with a reset leaves nothing behind that a later connection from the same port could run into.
  setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
  enum outcome outcome = FAILED;
  if (connect(fd, to->ai_addr, to->ai_addrlen) == 0 || errno == EINPROGRESS)
    outcome = to->ai_socktype == SOCK_STREAM ? await_handshake(fd) : await_echo(fd);
  close(fd);
  return outcome;
}

// It stops once it has seen both outcomes. No backend fails slowly, so one such failure is enough too.
static void try_address(const char *id, const struct addrinfo *to) {
  int successes = 0, failures = 0;
  while (successes + failures < TRIES && !(successes && failures)) {
    enum outcome outcome = try_once(to);
    if (outcome == CONNECTED) successes++;
    else failures++;
    if (outcome == FAILED_SLOWLY) break;
  }
  char address[NI_MAXHOST];
  getnameinfo(to->ai_addr, to->ai_addrlen, address, sizeof address, NULL, 0, NI_NUMERICHOST);
  printf("%s %s %d %d\n", id, address, successes, failures);
}

static void dial(const char *id, const char *host, const char *port, const char *protocol) {
  struct addrinfo hints = {.ai_socktype = strcmp(protocol, "udp") == 0 ? SOCK_DGRAM : SOCK_STREAM}, *addresses;
  if (getaddrinfo(host, port, &hints, &addresses) != 0) {
    printf("%s - 0 1\n", id);
    return;
  }
  for (const struct addrinfo *to = addresses; to; to = to->ai_next) try_address(id, to);
}

int main(void) {
  char id[32], host[256], port[8], protocol[4];
  // Each line has a process of its own, so that the timeouts pass together.
  while (scanf("%31s %255s %7s %3s", id, host, port, protocol) == 4) {
    if (fork() != 0) continue;
    dial(id, host, port, protocol);
    fflush(stdout);
    _exit(0);
  }
  while (wait(NULL) > 0) continue;
}
