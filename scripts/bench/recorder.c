/* recorder.c: prints what an event costs the thread that records it, in ns of its CPU time, writing
 * to the file included. Usage: recorder FILE THREADS */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "clients/c/tracespool_recorder.h"

enum { EVENTS = 2000000, MOST_THREADS = 64 };

static tsr_recorder *recorder;

static void *slices(void *unused) {
  for (int i = 0; i < EVENTS / 2; i++) {
    tsr_begin(recorder, "decode frame");
    tsr_end(recorder);
  }
  return unused;
}

static void *instants(void *unused) {
  for (int i = 0; i < EVENTS; i++) tsr_instant(recorder, "frame dropped");
  return unused;
}

static void *counters(void *unused) {
  for (int i = 0; i < EVENTS; i++) tsr_counter(recorder, "queue length", i);
  return unused;
}

static void measure(const char *kind, void *(*work)(void *), const char *path, long thread_count) {
  (void)remove(path);
  recorder = tsr_open(path, "benchmark");
  clock_t start = clock();
  pthread_t threads[MOST_THREADS];
  for (long i = 0; i < thread_count; i++) pthread_create(&threads[i], NULL, work, NULL);
  for (long i = 0; i < thread_count; i++) pthread_join(threads[i], NULL);
  if (!recorder || !tsr_close(recorder)) exit(1);
  double ns = (double)(clock() - start) / CLOCKS_PER_SEC * 1e9;
  printf("%s %f\n", kind, ns / EVENTS / (double)thread_count);
}

int main(int argc, char **argv) {
  long thread_count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
  if (thread_count < 1 || thread_count > MOST_THREADS) return 2;
  measure("slice", slices, argv[1], thread_count);
  measure("instant", instants, argv[1], thread_count);
  measure("counter", counters, argv[1], thread_count);
  return 0;
}
