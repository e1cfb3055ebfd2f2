/* A perf recording, whole, cut off or damaged, loads the same wherever its chunks are cut. */
#include <zstd.h>

#include "core/import/perf/layout.h"
#include "tests/support/check.h"
#include "tests/support/load.h"

enum { SAMPLES = 24, ATTR_BYTES = 96, FILE_HEADER_BYTES = 104, SECTION_BYTES = 16 };
enum { TRACEPOINT_ID = 7, TRACING_DATA_FEATURE = 1, SAMPLE_ID_ALL = 1 << 18 };

#define BYTES_OF(...)                                       \
  ((tsp_str){(const char *)(const uint64_t[]){__VA_ARGS__}, \
             sizeof((const uint64_t[]){__VA_ARGS__})})
#define PAIR(low, high) ((uint64_t)(high) << 32 | (low))
#define PATH_NO_A 0x612f6f6e2fU /* "/no/a" */

static void add_record(tsp_buffer *out, uint32_t type, tsp_str body) {
  uint64_t size = PERF_HEADER_BYTES + body.size;
  tsp_buffer_append(out, BYTES_OF(PAIR(type, PERF_MODE_USER) | size << 48));
  tsp_buffer_append(out, body);
}

static void add_attr(tsp_buffer *out) {
  uint64_t fields = PERF_HAS_IP | PERF_HAS_TID | PERF_HAS_TIME | PERF_HAS_CALLCHAIN | PERF_HAS_RAW |
                    PERF_HAS_USER_REGISTERS | PERF_HAS_USER_STACK;
  tsp_buffer_append(out, BYTES_OF(PAIR(PERF_TYPE_TRACEPOINT, ATTR_BYTES), TRACEPOINT_ID, 1, fields,
                                  0, SAMPLE_ID_ALL, 0, 0, 0, 0, 3 << 7, 0));
}

static void add_tracing_data(tsp_buffer *out) {
  static const char format[] =
      "name: tick\nID: 7\nformat:\n"
      "\tfield:int common_type;\toffset:0;\tsize:4;\tsigned:1;\n\n"
      "\tfield:long n;\toffset:4;\tsize:8;\tsigned:1;\n\nprint fmt: \"\"\n";
  tsp_buffer_append(out, TSP_STR("\x17\x08\x44tracing0.6\0\0\x08\0\0\0\0"
                                 "header_page\0\0\0\0\0\0\0\0\0header_event\0\0\0\0\0\0\0\0\0"
                                 "\1\0\0\0"));
  tsp_buffer_append(out, BYTES_OF(sizeof format - 1));
  tsp_buffer_append(out, tsp_str_of(format));
  tsp_buffer_append(out, TSP_STR("\0\0\0\0"));
}

/* Times are few, so that many records tie. Every other sample has a stack to unwind. */
static void add_activity(tsp_buffer *out, uint64_t *seed) {
  for (uint64_t i = 0; i < SAMPLES / 2; i++) {
    uint64_t ts = 1 + tsp_test_below(seed, 4);
    uint64_t pid = 10 + tsp_test_below(seed, 3);
    uint64_t ids = PAIR(pid, pid);
    uint64_t ip = 0x1000 + tsp_test_below(seed, 0x40);
    add_record(out, PERF_SAMPLE,
               BYTES_OF(ip, ids, ts, 3, i % 2 ? PERF_CONTEXT_USER : PERF_CONTEXT_KERNEL, ip, 0x1020,
                        PAIR(12, 0), i, 2, 0x7000, ip, 8, 0, 8));
    if (i % 3 == 0) add_record(out, PERF_MMAP, BYTES_OF(ids, ip, 0x20, 0, PATH_NO_A, ids, ts));
    if (i % 4 == 1)
      add_record(out, PERF_FORK, BYTES_OF(PAIR(pid, 10), PAIR(pid, 10), ts, PAIR(10, 10), ts));
    if (i % 4 == 2) add_record(out, PERF_COMM, BYTES_OF(ids, 'a' + i, ids, ts));
    if (i % 4 == 3) add_record(out, PERF_SWITCH, BYTES_OF(ids, ts));
  }
}

/* Half of them plain, and half compressed. */
static tsp_str records(tsp_memory *memory) {
  enum { PIECE_BYTES = 101 };
  uint64_t seed = 1;
  tsp_buffer out = {.memory = memory};
  tsp_buffer inner = {.memory = memory};
  add_activity(&out, &seed);
  add_activity(&inner, &seed);
  char packed[4096];
  size_t size = ZSTD_compress(packed, sizeof packed, inner.data, inner.size, 1);
  assert_false(ZSTD_isError(size));
  for (size_t at = 0; at < size; at += PIECE_BYTES)
    add_record(&out, PERF_COMPRESSED, (tsp_str){packed + at, TSP_MIN(PIECE_BYTES, size - at)});
  return tsp_buffer_str(&out);
}

static tsp_buffer as_file(tsp_memory *memory) {
  tsp_str data = records(memory);
  tsp_buffer feature = {.memory = memory};
  add_tracing_data(&feature);
  uint64_t entry_bytes = ATTR_BYTES + SECTION_BYTES;
  uint64_t data_offset = FILE_HEADER_BYTES + entry_bytes;
  tsp_buffer out = {.memory = memory};
  tsp_buffer_append(&out, TSP_STR("PERFILE2"));
  tsp_buffer_append(
      &out, BYTES_OF(FILE_HEADER_BYTES, entry_bytes, FILE_HEADER_BYTES, entry_bytes, data_offset,
                     data.size, 0, 0, 1 << TRACING_DATA_FEATURE, 0, 0, 0));
  add_attr(&out);
  tsp_buffer_append(&out, BYTES_OF(0, 0));
  tsp_buffer_append(&out, data);
  tsp_buffer_append(&out, BYTES_OF(data_offset + data.size + SECTION_BYTES, feature.size));
  tsp_buffer_append(&out, tsp_buffer_str(&feature));
  return out;
}

static tsp_buffer as_pipe(tsp_memory *memory) {
  tsp_buffer part = {.memory = memory};
  tsp_buffer out = {.memory = memory};
  tsp_buffer_append(&out, TSP_STR("PERFILE2\x10\0\0\0\0\0\0\0"));
  add_attr(&part);
  add_record(&out, PERF_ATTR, tsp_buffer_str(&part));
  part.size = 0;
  add_tracing_data(&part);
  add_record(&out, PERF_TRACING_DATA, BYTES_OF(part.size));
  tsp_buffer_append(&out, tsp_buffer_str(&part));
  tsp_buffer_append(&out, records(memory));
  return out;
}

static tsp_buffer (*const forms[])(tsp_memory *) = {as_file, as_pipe};

static void whole_recordings(void **state) {
  for (size_t i = 0; i < TSP_COUNT_OF(forms); i++) {
    tsp_buffer bytes = forms[i](*state);
    tsp_error err;
    tsp_trace *trace =
        tsp_test_load(tsp_buffer_str(&bytes), (tsp_load_options){.chunk_bytes = 7}, 3, &err);
    assert_non_null(trace);
    assert_int_equal(trace->tables[TSP_TABLE_perf_sample].row_count, SAMPLES);
#ifdef TSP_HAVE_libtraceevent
    assert_int_equal(trace->tables[TSP_TABLE_ftrace_event].row_count, SAMPLES);
#endif
    tsp_trace_release(trace);
    tsp_test_cuts_do_not_matter(tsp_buffer_str(&bytes));
  }
}

static void cut_recordings(void **state) {
  for (size_t i = 0; i < TSP_COUNT_OF(forms); i++) {
    tsp_buffer bytes = forms[i](*state);
    for (size_t size = 9; size < bytes.size; size += 293)
      tsp_test_cuts_do_not_matter((tsp_str){(const char *)bytes.data, size});
  }
}

static void damaged_recordings(void **state) {
  uint64_t seed = 1;
  for (size_t round = 0; round < 40; round++) {
    tsp_buffer bytes = forms[round % TSP_COUNT_OF(forms)](*state);
    for (size_t left = 1 + tsp_test_below(&seed, 12); left > 0; left--)
      bytes.data[tsp_test_below(&seed, bytes.size)] = (uint8_t)tsp_test_random(&seed);
    tsp_test_cuts_do_not_matter(tsp_buffer_str(&bytes));
  }
}

static int new_memory(void **state) {
  *state = tsp_memory_new();
  return *state ? 0 : -1;
}

static int free_memory(void **state) {
  tsp_memory_free(*state);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(whole_recordings),
                                     cmocka_unit_test(cut_recordings),
                                     cmocka_unit_test(damaged_recordings)};
  return cmocka_run_group_tests(tests, new_memory, free_memory);
}
