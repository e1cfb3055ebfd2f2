/* tracespool_recorder.c: each thread encodes packets into a buffer of its own, and publishes their
 * end with one atomic store. The recorder's lock is taken only to write a buffer out.
 *
 * A thread's packets are one sequence, whose first packet makes the thread's track the default. */
#if defined(__linux__) && !defined(_GNU_SOURCE)
#define _GNU_SOURCE
#endif

#include "tracespool_recorder.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NS_PER_S = 1000000000 };

#ifdef _WIN32
#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#include <windows.h>

#ifdef _MSC_VER
#define THREAD_LOCAL __declspec(thread)
#else
#define THREAD_LOCAL _Thread_local
#endif
typedef volatile LONG shared_count;
#define publish(count, value) InterlockedExchange(count, (LONG)(value))
#define published(count) ((uint32_t)InterlockedOr(count, 0))
#define take_number(count) ((uint32_t)InterlockedIncrement(count))
typedef SRWLOCK mutex;
#define mutex_init(lock) (InitializeSRWLock(lock), true)
#define mutex_destroy(lock) ((void)(lock))
#define mutex_enter AcquireSRWLockExclusive
#define mutex_leave ReleaseSRWLockExclusive
#define process_id GetCurrentProcessId
#define thread_id(serial) GetCurrentThreadId()

static uint64_t trace_ns(void) {
  LARGE_INTEGER now, rate;
  QueryPerformanceCounter(&now);
  QueryPerformanceFrequency(&rate);
  return (uint64_t)(now.QuadPart / rate.QuadPart * NS_PER_S +
                    now.QuadPart % rate.QuadPart * NS_PER_S / rate.QuadPart);
}

static uint64_t wall_ns(void) {
  FILETIME now; /* Tenths of a microsecond since 1601. */
  GetSystemTimeAsFileTime(&now);
  return (((uint64_t)now.dwHighDateTime << 32 | now.dwLowDateTime) - 116444736000000000) * 100;
}

static FILE *create_file(const char *path) {
  int size = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, NULL, 0);
  errno = EINVAL;
  wchar_t *wide = size ? malloc((size_t)size * sizeof *wide) : NULL;
  if (!wide) return NULL;
  MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, size);
  FILE *file = _wfopen(wide, L"wbN");
  free(wide);
  return file;
}
#else
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#define THREAD_LOCAL _Thread_local
typedef _Atomic uint32_t shared_count;
#define publish(count, value) atomic_store_explicit(count, (uint32_t)(value), memory_order_release)
#define published(count) atomic_load_explicit(count, memory_order_acquire)
#define take_number(count) (atomic_fetch_add(count, 1) + 1)
typedef pthread_mutex_t mutex;
#define mutex_init(lock) (pthread_mutex_init(lock, NULL) == 0)
#define mutex_destroy pthread_mutex_destroy
#define mutex_enter pthread_mutex_lock
#define mutex_leave pthread_mutex_unlock
#define process_id getpid

#ifdef __linux__
#include <sys/syscall.h>
#define thread_id(serial) syscall(SYS_gettid)
#define create_file(path) fopen(path, "wbe")
#define TRACE_CLOCK CLOCK_BOOTTIME /* The clock of Perfetto's system traces. */
#else
#define thread_id(serial) (getpid() + (serial))
#define create_file(path) fopen(path, "wb")
#define TRACE_CLOCK CLOCK_MONOTONIC
#endif

static uint64_t read_clock(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}
#define trace_ns() read_clock(TRACE_CLOCK)
#define wall_ns() read_clock(CLOCK_REALTIME)
#endif

/* Perfetto's field numbers, a message to a line, and the values of its enums. */
enum { TRACE_PACKET = 1 };
enum { SNAPSHOT = 6, TIME = 8, SEQUENCE = 10, EVENT = 11, FLAGS = 13, DEFAULTS = 59, TRACK = 60 };
enum { SNAPSHOT_CLOCK = 1 };
enum { CLOCK_NUMBER = 1, CLOCK_READING = 2 };
enum { EVENT_ARG = 4, EVENT_TYPE = 9, EVENT_TRACK = 11, EVENT_NAME = 23, EVENT_VALUE = 44 };
enum { ARG_TEXT = 6, ARG_KEY = 10 };
enum { TRACK_UUID = 1, TRACK_NAME = 2, PROCESS = 3, THREAD = 4, PARENT = 5, COUNTER = 8 };
enum { PID = 1, TID = 2, THREAD_NAME = 5, PROCESS_NAME = 6 };
enum { BEGINS = 1, ENDS = 2, IS_INSTANT = 3, COUNTS = 4 };
enum { STARTS_SEQUENCE = 1, WALL_CLOCK = 1, BOOT_CLOCK = 6 };

enum {
  BUFFER_SIZE = 64 << 10,
  PACKET_OVERHEAD = 128, /* More than any packet needs beside its texts. */
  COUNTERS_KEPT = 64,
};

typedef struct thread_state thread_state;

/* One thread's part of a recorder. The recorder's lock guards `next`, `owner`, `serial` and
 * `written`. Other threads read nothing else but `end` and the bytes before it. */
typedef struct writer {
  struct writer *next;
  const thread_state *owner;
  uint32_t serial, sequence;
  size_t written;
  shared_count end;
  uint8_t *at;
  uint64_t counters[COUNTERS_KEPT]; /* Some that it has described. Doing so twice is harmless. */
  uint8_t bytes[BUFFER_SIZE];
} writer;

struct tsr_recorder {
  uint32_t serial;
  uint64_t uuid; /* Of the process's track. The others' are derived from it. */
  tsr_sink *sink;
  void *context;
  FILE *file;
  mutex lock; /* Guards the rest. */
  writer *writers;
  uint32_t sequence_count;
  bool sink_failed, lacked_memory;
};

/* Serial numbers tell threads and recorders from earlier ones at the same address. */
struct thread_state {
  uint32_t serial, recorder_serial;
  writer *writer; /* In that recorder. */
};
static THREAD_LOCAL thread_state this_thread;
static shared_count serials;

typedef struct span {
  const char *data; /* NULL for a field that is left out. */
  size_t size;
} span;

static span span_of(const char *text) {
  size_t size = text ? strlen(text) : 0;
  if (size > TSR_TEXT_LIMIT)
    for (size = TSR_TEXT_LIMIT; size && (text[size] & 0xC0) == 0x80;) size--;
  return (span){text, size};
}

static inline uint8_t *put_varint(uint8_t *at, uint64_t value) {
  for (; value >= 0x80; value >>= 7) *at++ = (uint8_t)(value | 0x80);
  *at++ = (uint8_t)value;
  return at;
}

static inline uint8_t *put_number(uint8_t *at, unsigned field, uint64_t value) {
  return put_varint(put_varint(at, field << 3), value);
}

static inline uint8_t *put_real(uint8_t *at, unsigned field, double value) {
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  at = put_varint(at, field << 3 | 1);
  for (int i = 0; i < 8; i++) at[i] = (uint8_t)(bits >> 8 * i);
  return at + 8;
}

static inline uint8_t *put_text(uint8_t *at, unsigned field, span text) {
  if (!text.data) return at;
  at = put_varint(put_varint(at, field << 3 | 2), text.size);
  memcpy(at, text.data, text.size);
  return at + text.size;
}

/* Returns where the message's fields go. One byte is left for its size. */
static inline uint8_t *open_message(uint8_t *at, unsigned field) {
  return put_varint(at, field << 3 | 2) + 1;
}

/* Returns the message's end, having moved its fields if its size needs more room. */
static inline uint8_t *close_message(uint8_t *fields, const uint8_t *end) {
  size_t size = (size_t)(end - fields);
  if (size >= 1 << 7) memmove(fields + (size >= 1 << 14 ? 2 : 1), fields, size);
  return put_varint(fields - 1, size) + size;
}

/* Under the lock. */
static void write_out(tsr_recorder *recorder, writer *self) {
  size_t end = published(&self->end);
  if (end > self->written && !recorder->sink_failed)
    recorder->sink_failed =
        !recorder->sink(recorder->context, self->bytes + self->written, end - self->written);
  self->written = end;
}

/* Under the lock, by the writer's own thread. */
static void empty(tsr_recorder *recorder, writer *self) {
  write_out(recorder, self);
  self->written = 0;
  self->at = self->bytes;
  publish(&self->end, 0);
}

/* Makes room for a packet with that much text, and returns where its fields go. */
static inline uint8_t *open_packet(tsr_recorder *recorder, writer *self, size_t text_size) {
  if ((size_t)(self->bytes + BUFFER_SIZE - self->at) < text_size + PACKET_OVERHEAD) {
    mutex_enter(&recorder->lock);
    empty(recorder, self);
    mutex_leave(&recorder->lock);
  }
  return open_message(self->at, TRACE_PACKET);
}

static inline void close_packet(writer *self, uint8_t *packet, uint8_t *end) {
  self->at = close_message(packet, put_number(end, SEQUENCE, self->sequence));
  publish(&self->end, self->at - self->bytes);
}

static void describe_thread(tsr_recorder *recorder, writer *self, span name) {
  uint8_t *packet = open_packet(recorder, self, name.size);
  uint8_t *track = open_message(packet, TRACK);
  uint8_t *thread =
      open_message(put_number(track, TRACK_UUID, recorder->uuid + self->sequence), THREAD);
  uint8_t *at = put_number(thread, PID, (uint64_t)process_id());
  at = put_text(put_number(at, TID, (uint64_t)thread_id(self->serial)), THREAD_NAME, name);
  close_packet(self, packet, close_message(track, close_message(thread, at)));
}

static void start_sequence(tsr_recorder *recorder, writer *self) {
  memset(self->counters, 0, sizeof self->counters);
  uint8_t *packet = open_packet(recorder, self, 0);
  uint8_t *defaults = open_message(put_number(packet, FLAGS, STARTS_SEQUENCE), DEFAULTS);
  uint8_t *event = open_message(defaults, EVENT);
  uint8_t *at = put_number(event, EVENT_TRACK, recorder->uuid + self->sequence);
  close_packet(self, packet, close_message(defaults, close_message(event, at)));
  describe_thread(recorder, self, span_of(NULL));
}

/* No two live threads have their state at one address. So a thread takes over the writer of an
 * ended one that had its address, and threads that come and go need no hook to free theirs. */
static writer *find_writer(tsr_recorder *recorder, thread_state *thread) {
  if (!thread->serial) thread->serial = take_number(&serials);
  mutex_enter(&recorder->lock);
  writer *self = recorder->writers;
  while (self && self->owner != thread) self = self->next;
  if (!self && (self = calloc(1, sizeof *self)) != NULL) {
    self->owner = thread;
    self->next = recorder->writers;
    recorder->writers = self;
  }
  bool is_new = self && self->serial != thread->serial;
  if (is_new) {
    empty(recorder, self);
    self->serial = thread->serial;
    self->sequence = ++recorder->sequence_count;
  }
  if (!self) recorder->lacked_memory = true;
  mutex_leave(&recorder->lock);
  if (is_new) start_sequence(recorder, self);
  if (self) *thread = (thread_state){thread->serial, recorder->serial, self};
  return self;
}

static inline writer *own_writer(tsr_recorder *recorder) {
  if (!recorder) return NULL;
  thread_state *thread = &this_thread;
  if (thread->recorder_serial == recorder->serial) return thread->writer;
  return find_writer(recorder, thread);
}

static inline void record(tsr_recorder *recorder, unsigned type, const char *name, const char *key,
                          const char *text) {
  writer *self = own_writer(recorder);
  if (!self) return;
  uint64_t now = trace_ns();
  span texts[] = {span_of(name), span_of(key), span_of(text)};
  uint8_t *packet = open_packet(recorder, self, texts[0].size + texts[1].size + texts[2].size);
  uint8_t *event = open_message(put_number(packet, TIME, now), EVENT);
  uint8_t *at = put_text(put_number(event, EVENT_TYPE, type), EVENT_NAME, texts[0]);
  if (key && text) {
    uint8_t *arg = open_message(at, EVENT_ARG);
    at = close_message(arg, put_text(put_text(arg, ARG_KEY, texts[1]), ARG_TEXT, texts[2]));
  }
  close_packet(self, packet, close_message(event, at));
}

void tsr_begin(tsr_recorder *recorder, const char *name) {
  record(recorder, BEGINS, name, NULL, NULL);
}

void tsr_begin_with(tsr_recorder *recorder, const char *name, const char *key, const char *text) {
  record(recorder, BEGINS, name, key, text);
}

void tsr_end(tsr_recorder *recorder) {
  record(recorder, ENDS, NULL, NULL, NULL);
}

void tsr_instant(tsr_recorder *recorder, const char *name) {
  record(recorder, IS_INSTANT, name, NULL, NULL);
}

void tsr_name_thread(tsr_recorder *recorder, const char *name) {
  writer *self = own_writer(recorder);
  if (self) describe_thread(recorder, self, span_of(name));
}

/* FNV-1a, so that all threads agree on a counter's track without sharing anything. */
static uint64_t counter_track(tsr_recorder *recorder, writer *self, span name) {
  uint64_t uuid = ~recorder->uuid;
  for (size_t i = 0; i < name.size; i++) uuid = (uuid ^ (uint8_t)name.data[i]) * 0x100000001B3;
  uint64_t *kept = &self->counters[(uuid ^ uuid >> 40) % COUNTERS_KEPT];
  if (*kept == uuid) return uuid;
  *kept = uuid;
  uint8_t *packet = open_packet(recorder, self, name.size);
  uint8_t *track = open_message(packet, TRACK);
  uint8_t *at = put_number(put_number(track, TRACK_UUID, uuid), PARENT, recorder->uuid);
  at = put_text(put_text(at, TRACK_NAME, name), COUNTER, span_of(""));
  close_packet(self, packet, close_message(track, at));
  return uuid;
}

void tsr_counter(tsr_recorder *recorder, const char *name, double value) {
  writer *self = own_writer(recorder);
  if (!self) return;
  uint64_t now = trace_ns();
  uint64_t track = counter_track(recorder, self, span_of(name));
  uint8_t *packet = open_packet(recorder, self, 0);
  uint8_t *event = open_message(put_number(packet, TIME, now), EVENT);
  uint8_t *at = put_number(put_number(event, EVENT_TYPE, COUNTS), EVENT_TRACK, track);
  close_packet(self, packet, close_message(event, put_real(at, EVENT_VALUE, value)));
}

static uint8_t *put_clock(uint8_t *at, unsigned number, uint64_t reading) {
  uint8_t *clock = open_message(at, SNAPSHOT_CLOCK);
  at = put_number(put_number(clock, CLOCK_NUMBER, number), CLOCK_READING, reading);
  return close_message(clock, at);
}

/* The wall clock's reading lets the trace share a timeline with logs. */
static void describe_process(tsr_recorder *recorder, writer *self, span name) {
  uint8_t *packet = open_packet(recorder, self, 0);
  uint8_t *snapshot = open_message(packet, SNAPSHOT);
  uint8_t *at = put_clock(put_clock(snapshot, BOOT_CLOCK, trace_ns()), WALL_CLOCK, wall_ns());
  close_packet(self, packet, close_message(snapshot, at));

  packet = open_packet(recorder, self, name.size);
  uint8_t *track = open_message(packet, TRACK);
  uint8_t *process = open_message(put_number(track, TRACK_UUID, recorder->uuid), PROCESS);
  at = put_text(put_number(process, PID, (uint64_t)process_id()), PROCESS_NAME, name);
  close_packet(self, packet, close_message(track, close_message(process, at)));
}

tsr_recorder *tsr_open_sink(tsr_sink *sink, void *context, const char *process_name) {
  tsr_recorder *recorder = calloc(1, sizeof *recorder);
  if (!recorder || !mutex_init(&recorder->lock)) {
    free(recorder);
    return NULL;
  }
  recorder->serial = take_number(&serials);
  recorder->uuid = (trace_ns() ^ (uint64_t)process_id() << 40) * 0x9E3779B97F4A7C15;
  recorder->sink = sink;
  recorder->context = context;
  writer *self = own_writer(recorder);
  if (self) describe_process(recorder, self, span_of(process_name));
  if (tsr_flush(recorder)) return recorder;
  int cause = errno;
  tsr_close(recorder);
  errno = cause;
  return NULL;
}

static bool write_to_file(void *file, const void *bytes, size_t size) {
  return fwrite(bytes, 1, size, file) == size;
}

tsr_recorder *tsr_open(const char *path, const char *process_name) {
  FILE *file = create_file(path);
  if (!file) return NULL;
  (void)setvbuf(file, NULL, _IONBF, 0);
  tsr_recorder *recorder = tsr_open_sink(write_to_file, file, process_name);
  int cause = errno;
  if (recorder)
    recorder->file = file;
  else
    (void)fclose(file);
  errno = cause;
  return recorder;
}

bool tsr_flush(tsr_recorder *recorder) {
  if (!recorder) return true;
  mutex_enter(&recorder->lock);
  for (writer *self = recorder->writers; self; self = self->next) write_out(recorder, self);
  bool is_whole = !recorder->sink_failed && !recorder->lacked_memory;
  mutex_leave(&recorder->lock);
  return is_whole;
}

bool tsr_close(tsr_recorder *recorder) {
  if (!recorder) return true;
  bool is_whole = tsr_flush(recorder);
  if (recorder->file && fclose(recorder->file) != 0) is_whole = false;
  while (recorder->writers) {
    writer *self = recorder->writers;
    recorder->writers = self->next;
    free(self);
  }
  mutex_destroy(&recorder->lock);
  free(recorder);
  return is_whole;
}
