/* threads.c: keeps the library's threads apart from the host's settings. They take none of its
 * signals, and they read and write numbers with a point whatever its locale.
 *
 * The linker sends all of core's calls that start a thread here (see library.mk). */
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <uv.h>

#include "core/base/macros.h"

__typeof__(uv_thread_create) __wrap_uv_thread_create;
__typeof__(uv_thread_create_ex) __wrap_uv_thread_create_ex, __real_uv_thread_create_ex;

typedef struct task {
  uv_thread_cb run;
  void *context;
} task;

static void run_in_plain_locale(void *context) {
  task self = *(task *)context;
  free(context);
  locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
  locale_t hosts = uselocale(plain);
  self.run(self.context);
  uselocale(hosts);
  if (plain) freelocale(plain);
}

int __wrap_uv_thread_create_ex(uv_thread_t *tid, const uv_thread_options_t *params,
                               uv_thread_cb entry, void *arg) {
  task *self = malloc(sizeof *self);
  if (!self) return UV_ENOMEM;
  *self = (task){entry, arg};
  /* These belong to the thread that causes them. Profilers, and ctf/child.c, need the last. */
  static const int own[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP, SIGPROF};
  sigset_t blocked, callers;
  sigfillset(&blocked);
  for (size_t i = 0; i < TSP_COUNT_OF(own); i++) sigdelset(&blocked, own[i]);
  pthread_sigmask(SIG_SETMASK, &blocked, &callers);
  int result = __real_uv_thread_create_ex(tid, params, run_in_plain_locale, self);
  pthread_sigmask(SIG_SETMASK, &callers, NULL);
  if (result != 0) free(self);
  return result;
}

int __wrap_uv_thread_create(uv_thread_t *tid, uv_thread_cb entry, void *arg) {
  return __wrap_uv_thread_create_ex(tid, &(uv_thread_options_t){UV_THREAD_NO_FLAGS, 0}, entry, arg);
}
