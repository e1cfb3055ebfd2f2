#include "core/base/descriptor.h"

#ifndef _WIN32
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

/* An error or a hang-up always counts as an event. */
static bool has_event(int descriptor, short events, int timeout_ms) {
  struct pollfd watch = {.fd = descriptor, .events = events};
  return poll(&watch, 1, timeout_ms) > 0;
}

/* After a call that failed: whether to repeat it, once the descriptor is ready. */
static bool should_retry(int descriptor, short events) {
  if (errno != EINTR && errno != EAGAIN) return false;
  has_event(descriptor, events, -1);
  return true;
}

bool tsp_descriptor_wait(int descriptor, int timeout_ms) {
  return has_event(descriptor, POLLIN, timeout_ms);
}

size_t tsp_descriptor_read(int descriptor, void *into, size_t capacity) {
  for (;;) {
    ssize_t size = read(descriptor, into, capacity);
    if (size >= 0) return (size_t)size;
    if (!should_retry(descriptor, POLLIN)) return 0;
  }
}

bool tsp_descriptor_write(int descriptor, tsp_str bytes) {
  while (bytes.size) {
    ssize_t size = write(descriptor, bytes.data, bytes.size);
    if (size >= 0)
      bytes = tsp_str_skip(bytes, (size_t)size);
    else if (!should_retry(descriptor, POLLOUT))
      return false;
  }
  return true;
}

bool tsp_descriptor_hung_up(int descriptor) {
  return has_event(descriptor, 0, 0);
}

void tsp_descriptor_widen_pipe(int descriptor, int size) {
  (void)fcntl(descriptor, F_SETPIPE_SZ, size);
}

void tsp_descriptor_survive_hang_ups(void) {
  (void)signal(SIGPIPE, SIG_IGN);
}
#endif
