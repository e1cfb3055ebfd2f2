#include "core/import/ctf/child.h"

#ifdef TSP_HAVE_babeltrace2
#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uv.h>

#include "core/base/descriptor.h"

enum { TICK_US = 50000, TICKS_PER_S = 20, MOST_GROWTH_KIB = 512 << 10, PIPE_BYTES = 1 << 20 };
enum { OWN_PIPE = STDERR_FILENO + 1 };

typedef struct child {
  tsp_child_work *work;
  void *context;
  uint64_t patience_s;
  pid_t pid;
  int pipe;
} child;

/* Only a child uses these. */
static volatile sig_atomic_t idle_ticks;
static long first_kib;
static uint64_t most_idle_ticks;

void tsp_child_note_progress(void) {
  idle_ticks = 0;
}

static long resident_kib(void) {
  struct rusage usage = {0};
  getrusage(RUSAGE_SELF, &usage); /* NOLINT(bugprone-signal-handler,cert-sig30-c) */
  return usage.ru_maxrss;
}

static void on_tick(int number) {
  (void)number;
  if ((uint64_t)++idle_ticks > most_idle_ticks || resident_kib() - first_kib > MOST_GROWTH_KIB)
    _exit(1);
}

static void on_fault(int number) {
  (void)number;
  _exit(1);
}

static tsp_status do_work(void *context, tsp_error *err) {
  (void)err;
  const child *self = context;
  self->work(self->context, OWN_PIPE);
  return TSP_OK;
}

/* A fault leaves no core file. Standard output and error lead nowhere. */
static _Noreturn void be_child(child *self, int pipe) {
  static const int endings[] = {SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGINT, SIGTERM, SIGHUP};
  for (size_t i = 0; i < TSP_COUNT_OF(endings); i++)
    sigaction(endings[i], &(struct sigaction){.sa_handler = on_fault}, NULL);
  if (dup2(pipe, OWN_PIPE) < 0) _exit(1);
  closefrom(OWN_PIPE + 1);
  int nowhere = open("/dev/null", O_RDWR);
  for (int standard = 0; standard < OWN_PIPE; standard++) dup2(nowhere, standard);
  first_kib = resident_kib();
  most_idle_ticks = self->patience_s * TICKS_PER_S;
  sigaction(SIGPROF, &(struct sigaction){.sa_handler = on_tick, .sa_flags = SA_RESTART}, NULL);
  setitimer(ITIMER_PROF, &(struct itimerval){{0, TICK_US}, {0, TICK_US}}, NULL);
  tsp_error err;
  _exit(tsp_guard(do_work, self, &err) != TSP_OK);
}

static void end_child(void *object) {
  const child *self = object;
  close(self->pipe);
  if (self->pid < 0 || waitpid(self->pid, NULL, WNOHANG) != 0) return;
  kill(self->pid, SIGKILL);
  while (waitpid(self->pid, NULL, 0) < 0 && errno == EINTR) continue;
}

tsp_status tsp_child_start(tsp_memory *memory, tsp_child_work *work, void *context,
                           uint64_t patience_s, int *pipe, tsp_error *err) {
  child *self = TSP_NEW(memory, child);
  uv_file ends[2];
  int code = uv_pipe(ends, 0, 0);
  if (code == 0) {
    tsp_descriptor_widen_pipe(ends[0], PIPE_BYTES);
    *self = (child){work, context, patience_s, fork(), ends[0]};
    if (self->pid == 0) be_child(self, ends[1]);
    if (self->pid < 0) code = uv_translate_sys_error(errno);
    close(ends[1]);
    tsp_memory_defer(memory, end_child, self);
  }
  *pipe = self->pipe;
  if (code == 0) return TSP_OK;
  return tsp_fail(err, TSP_IO_ERROR, "cannot start a process to decode it: %s", uv_strerror(code));
}
#endif
