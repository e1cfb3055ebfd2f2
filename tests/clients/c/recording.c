/* recording.c: a user of the recorder. Usage: recording SCENE FILE */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "clients/c/tracespool_recorder.h"

enum { THREADS = 4, ROUNDS = 5000, BRIEF_THREADS = 300, COUNTERS = 200 };

static tsr_recorder *recorder;

static void *work(void *name) {
  tsr_name_thread(recorder, name);
  for (int i = 0; i < ROUNDS; i++) {
    tsr_begin(recorder, "outer");
    tsr_begin_with(recorder, "inner", "by", name);
    tsr_instant(recorder, "mark");
    tsr_end(recorder);
    tsr_counter(recorder, "round", i + 0.5);
    tsr_end(recorder);
    if (i % 1000 == 0) tsr_flush(recorder);
  }
  return NULL;
}

static void many_threads(void) {
  static char names[THREADS][2] = {"a", "b", "c", "d"};
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, names[i]);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

static void *leave_open(void *name) {
  tsr_begin(recorder, name);
  return NULL;
}

static void brief_threads(void) {
  for (int i = 0; i < BRIEF_THREADS; i++) {
    pthread_t thread;
    pthread_create(&thread, NULL, leave_open, "open");
    pthread_join(thread, NULL);
  }
}

/* Around each size at which a message's length takes another byte. */
static void texts(void) {
  static char text[2 * TSR_TEXT_LIMIT];
  for (size_t size = 1; size <= TSR_TEXT_LIMIT + 1; size += size == 140 ? 16200 : 1) {
    memset(text, 'x', size);
    tsr_begin_with(recorder, text, text, text);
    tsr_end(recorder);
    tsr_instant(recorder, text);
  }
  memcpy(text + TSR_TEXT_LIMIT - 1, "\xC3\xA9", 3);
  text[0] = 'y';
  tsr_instant(recorder, text);
}

static void counters(void) {
  for (int i = 0; i < 2 * COUNTERS; i++) {
    char name[16];
    (void)snprintf(name, sizeof name, "c%d", i % COUNTERS);
    tsr_counter(recorder, name, -i);
  }
}

static bool accept_once(void *calls, const void *bytes, size_t size) {
  (void)bytes, (void)size;
  return ++*(int *)calls == 1;
}

static void failures(void) {
  int calls = 0;
  tsr_recorder *failing = tsr_open_sink(accept_once, &calls, NULL);
  for (int i = 0; i < ROUNDS; i++) {
    tsr_instant(failing, "lost");
    tsr_instant(recorder, "kept");
    tsr_instant(NULL, "off");
  }
  bool is_whole = tsr_close(failing);
  printf("whole %d after %d calls\n", is_whole, calls);
}

static void crash(void) {
  tsr_instant(recorder, "flushed");
  tsr_flush(recorder);
  tsr_instant(recorder, "buffered");
  _Exit(0);
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*play)(void);
  } scenes[] = {{"threads", many_threads}, {"brief", brief_threads}, {"texts", texts},
                {"counters", counters},    {"failures", failures},   {"crash", crash}};
  if (argc != 3) return 2;
  recorder = tsr_open(argv[2], "recording");
  if (!recorder) puts(strerror(errno));
  for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
    if (strcmp(argv[1], scenes[i].name) == 0) scenes[i].play();
  return !tsr_close(recorder);
}
