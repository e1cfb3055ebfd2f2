/* consumer.c: streams a trace's slices over a pipe or through libtracespool, and works on each row.
 * For each kind of work it prints the rows, a checksum and the seconds, which leave out the load.
 * Usage: consumer TRACE [TRACE_PROCESSOR], where a program means the pipe. */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "core/base/varint.h"
#include "library/tracespool.h"

enum { QUERY_RESULT = 203, ERROR = 2, BATCH = 3, INTEGERS = 2, STRINGS = 5, IS_LAST = 6 };

typedef struct view {
  const uint8_t *at, *end;
} view;

static tracespool *handle;
static FILE *requests, *replies;

static void require(bool holds) {
  if (!holds) exit(1);
}

static uint64_t take_number(view *from) {
  uint64_t value = 0;
  from->at = tsp_varint_read(from->at, from->end, &value);
  require(from->at);
  return value;
}

/* The bytes of a field's value. `at` is NULL if the message lacks it. */
static view find(view message, uint64_t field) {
  while (message.at < message.end) {
    uint64_t tag = take_number(&message);
    uint64_t number = (tag & 7) == 1 ? 8 : take_number(&message);
    view value = {message.at, message.at + (tag & 7 ? number : 0)};
    if (tag >> 3 == field) return value;
    message.at = value.end;
  }
  return (view){0};
}

static void start_daemon(const char *program, const char *trace) {
  int in[2], out[2];
  require(pipe(in) == 0 && pipe(out) == 0);
  if (fork() == 0) {
    dup2(in[0], STDIN_FILENO);
    dup2(out[1], STDOUT_FILENO);
    closefrom(STDERR_FILENO + 1);
    execl(program, program, "--stdiod", trace, NULL);
    _exit(1);
  }
  close(in[0]);
  close(out[1]);
  requests = fdopen(in[1], "w");
  replies = fdopen(out[0], "r");
}

/* The SQL is short enough for each length to be one byte. */
static void send_query(const char *sql) {
  char frame[128];
  int length = (int)strlen(sql);
  size_t size = (size_t)snprintf(frame, sizeof frame, "\n%c\x10\x03\xBA\x06%c\n%c%s", length + 7,
                                 length + 2, length, sql);
  require(handle ? tracespool_send(handle, frame, size) == TRACESPOOL_OK
                 : fwrite(frame, 1, size, requests) == size && fflush(requests) == 0);
}

static view receive(void) {
  static uint8_t buffer[1 << 20];
  const void *bytes = NULL;
  size_t size = 0;
  if (handle) {
    require(tracespool_receive(handle, -1, &bytes, &size) == TRACESPOOL_OK);
    return find((view){bytes, (const uint8_t *)bytes + size}, 1);
  }
  require(getc(replies) == '\n');
  for (int shift = 0, byte = 0x80; byte & 0x80; shift += 7) {
    require((byte = getc(replies)) != EOF);
    size |= (size_t)(byte & 0x7F) << shift;
  }
  require(size <= sizeof buffer && fread(buffer, 1, size, replies) == size);
  return (view){buffer, buffer + size};
}

typedef uint64_t row_work(uint64_t ts, uint64_t dur, const char *name);

static uint64_t add_up(uint64_t ts, uint64_t dur, const char *name) {
  return ts + dur + (uint8_t)*name;
}

static uint64_t group_by_name(uint64_t ts, uint64_t dur, const char *name) {
  static uint64_t histograms[4096][64];
  uint64_t hash = 0xCBF29CE484222325;
  for (; *name; name++) hash = (hash ^ (uint8_t)*name) * 0x100000001B3;
  return ts + histograms[hash % 4096][__builtin_clzll(dur | 1)]++;
}

static uint64_t format_line(uint64_t ts, uint64_t dur, const char *name) {
  char line[256];
  return (uint64_t)snprintf(line, sizeof line, "%" PRIu64 ",%.3f,%s", ts, (double)dur / 1e3, name);
}

static double now_s(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void consume(const char *title, row_work *work) {
  uint64_t rows = 0, checksum = 0;
  double start = now_s();
  send_query("SELECT ts, dur, name FROM slice WHERE name IS NOT NULL");
  for (bool is_last = false; !is_last;) {
    view result = find(receive(), QUERY_RESULT);
    require(result.at && !find(result, ERROR).at);
    view batch = find(result, BATCH);
    const char *name = (const char *)find(batch, STRINGS).at;
    for (view integers = find(batch, INTEGERS); name && integers.at < integers.end; rows++) {
      uint64_t ts = take_number(&integers);
      checksum += work(ts, take_number(&integers), name);
      name += strlen(name) + 1;
    }
    is_last = find(batch, IS_LAST).at;
  }
  if (title) printf("%s,%" PRIu64 ",%" PRIu64 ",%f\n", title, rows, checksum, now_s() - start);
}

int main(int argc, char **argv) {
  if (argc == 3)
    start_daemon(argv[2], argv[1]);
  else
    require(argc == 2 && (handle = tracespool_create((const char *const *)argv + 1, 1)));
  consume(NULL, add_up);
  consume("add up the cells", add_up);
  consume("a histogram for each name", group_by_name);
  consume("format a line of text", format_line);
  tracespool_destroy(handle);
  return 0;
}
