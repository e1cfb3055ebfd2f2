#include "core/base/system.h"

#ifndef _WIN32
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

const bool tsp_is_linux = true;
const char tsp_path_list_separator[] = ":";

bool tsp_is_separator(char character) {
  return character == '/';
}

bool tsp_path_is_absolute(const char *path) {
  return *path == '/';
}

bool tsp_path_may_be_alias(const char *path) {
  (void)path;
  return false;
}

void tsp_name_make_plain(char *name) { /* NOLINT(readability-non-const-parameter) */
  (void)name;
}

/* /tmp is often itself in memory. */
const char *tsp_scratch_folder(void) {
  const char *folder = getenv("TMPDIR");
  return folder && *folder ? folder : "/var/tmp";
}

void tsp_survive_size_limits(void) {
  (void)signal(SIGXFSZ, SIG_IGN);
}

void tsp_call_in_children(void (*call)(void)) {
  (void)pthread_atfork(NULL, NULL, call);
}

uint64_t tsp_user_id(void) {
  return geteuid();
}

uint64_t tsp_boot_id(void) {
  FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
  if (!file) return 0;
  uint64_t id = 0;
  for (int digit = 0; (digit = getc(file)) != EOF;) id = id * 131 + (uint64_t)digit;
  (void)fclose(file);
  return id;
}

typedef struct visitor {
  void (*visit)(const char *path);
} visitor;

static int visit_object(struct dl_phdr_info *object, size_t size, void *context) {
  (void)size;
  ((visitor *)context)->visit(*object->dlpi_name ? object->dlpi_name : "/proc/self/exe");
  return 0;
}

void tsp_visit_program_files(void (*visit)(const char *path)) {
  dl_iterate_phdr(visit_object, &(visitor){visit});
}

void tsp_prepare_standard_streams(void) {}

const char *tsp_read_input_line(tsp_buffer *room) {
  room->size = 0;
  for (int byte = 0; byte != '\n' && (byte = getchar()) != EOF;)
    tsp_buffer_byte(room, (uint8_t)byte);
  tsp_buffer_byte(room, 0);
  return room->size > 1 ? (const char *)room->data : NULL;
}
#endif
