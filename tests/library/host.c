/* host.c: a program with settings of its own, which passes its standard input and output through
 * libtracespool. SIGUSR1 cancels. It exits with 0 only if its settings were left alone.
 * Usage: host TRACE... */
#include <assert.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "library/tracespool.h"

static tracespool *handle;
static atomic_bool has_input = 1;

static void *pass_requests(void *unused) {
  char bytes[4096];
  for (ssize_t size = 0; (size = read(STDIN_FILENO, bytes, sizeof bytes)) > 0;)
    if (tracespool_send(handle, bytes, (size_t)size) != TRACESPOOL_OK) break;
  has_input = 0;
  return unused;
}

static void pass_replies(const sigset_t *cancel) {
  for (tracespool_result result = TRACESPOOL_OK; has_input && result != TRACESPOOL_CLOSED;) {
    if (sigtimedwait(cancel, NULL, &(struct timespec){0}) > 0) tracespool_cancel(handle);
    const void *bytes = NULL;
    size_t size = 0;
    result = tracespool_receive(handle, 5, &bytes, &size);
    assert((result == TRACESPOOL_OK) == (size > 0));
    if (size) (void)fwrite(bytes, 1, size, stdout);
  }
  (void)fclose(stdout);
}

static void read_handlers(void (*handlers[NSIG])(int)) {
  for (int number = 1; number < NSIG; number++) {
    struct sigaction action = {0};
    sigaction(number, NULL, &action);
    handlers[number] = action.sa_handler;
  }
}

int main(int argc, char **argv) {
  const char *locale = setlocale(LC_NUMERIC, "");
  assert(locale);
  char point = *localeconv()->decimal_point;
  (void)setvbuf(stdout, NULL, _IONBF, 0);
  void (*before[NSIG])(int), (*after[NSIG])(int);
  read_handlers(before);

  handle = tracespool_create((const char *const *)argv + 1, (size_t)argc - 1);
  assert(handle);
  /* Blocked only now, so it ends the process if a thread of the library's can take it. */
  sigset_t cancel, old;
  sigemptyset(&cancel);
  sigaddset(&cancel, SIGUSR1);
  pthread_sigmask(SIG_BLOCK, &cancel, &old);
  assert(!sigismember(&old, SIGTERM));
  pthread_t sender;
  pthread_create(&sender, NULL, pass_requests, NULL);
  pass_replies(&cancel);
  pthread_join(sender, NULL);
  tracespool_destroy(handle);
  tracespool_destroy(NULL);

  read_handlers(after);
  for (int number = 1; number < NSIG; number++) assert(before[number] == after[number]);
  assert(point == *localeconv()->decimal_point);
  void *block = sqlite3_malloc(1);
  assert(sqlite3_memory_used() > 0); /* The daemon turns this count off. */
  sqlite3_free(block);
  return 0;
}
