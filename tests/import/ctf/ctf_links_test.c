/* With a root, a trace's links are followed only inside it. */
#include <sys/stat.h>
#include <unistd.h>

#include "core/input/file.h"
#include "core/input/folder.h"
#include "core/load/loader.h"
#include "tests/support/check.h"

static const char METADATA[] =
    "/* CTF 1.8 */\n"
    "trace { major = 1; minor = 8; byte_order = le; };\n"
    "clock { name = monotonic; freq = 1000000000; };\n"
    "stream { event.header := struct {\n"
    "  integer { size = 8; map = clock.monotonic.value; } timestamp; }; };\n"
    "event { name = tick; fields := struct { integer { size = 8; } n; }; };\n";

typedef struct scene {
  tsp_memory *memory;
  const char *top;
} scene;

static const char *at(const scene *self, const char *name) {
  return tsp_path_join(self->memory, self->top, name);
}

static void put(const scene *self, const char *name, const char *text) {
  tsp_error err;
  tsp_file_writer *file = NULL;
  assert_int_equal(tsp_file_create(self->memory, at(self, name), &file, &err), TSP_OK);
  assert_int_equal(file->stream.write(&file->stream, tsp_str_of(text), &err), TSP_OK);
  tsp_file_close(file);
}

static void put_link(const scene *self, const char *name, const char *target) {
  assert_int_equal(symlink(at(self, target), at(self, name)), 0);
}

/* -1 if the load fails. */
static int count_events(const scene *self, const char *root) {
  const char *path = at(self, "root/trace");
  tsp_error err;
  tsp_loader *loader = NULL;
  tsp_trace *trace = NULL;
  assert_int_equal(tsp_loader_new(&(tsp_load_options){.root = root}, &loader, &err), TSP_OK);
  int count = -1;
  if (tsp_loader_read(loader, (tsp_trace_paths){&path, 1}, &err) == TSP_OK &&
      tsp_loader_finish(loader, &trace, &err) == TSP_OK)
    count = (int)trace->tables[TSP_TABLE_ftrace_event].row_count;
  tsp_trace_release(trace);
  tsp_loader_free(loader);
  return count;
}

static void links_stay_in_the_root(void **state) {
  (void)state;
  tsp_error err;
  scene self = {tsp_memory_new(), NULL};
  assert_int_equal(tsp_folder_make_temporary(self.memory, &self.top, &err), TSP_OK);
  assert_int_equal(mkdir(at(&self, "root"), 0700), 0);
  assert_int_equal(mkdir(at(&self, "root/trace"), 0700), 0);
  put(&self, "metadata", METADATA);
  put(&self, "outer", "aabb");
  put(&self, "root/metadata", METADATA);
  put(&self, "root/inner", "cc");
  put_link(&self, "root/trace/metadata", "root/metadata");
  put_link(&self, "root/trace/inner", "root/inner");
  put_link(&self, "root/trace/outer", "outer");
  put_link(&self, "root/trace/folder", "");
  assert_int_equal(count_events(&self, NULL), 3);
  assert_int_equal(count_events(&self, at(&self, "root")), 1);

  assert_int_equal(unlink(at(&self, "root/trace/metadata")), 0);
  put_link(&self, "root/trace/metadata", "metadata");
  assert_int_equal(count_events(&self, NULL), 3);
  assert_int_equal(count_events(&self, at(&self, "root")), -1);
  tsp_memory_free(self.memory);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(links_stay_in_the_root)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
