#include "core/store/interner.h"

#include <stdio.h>

#include "core/base/sync.h"
#include "tests/support/check.h"

enum { THREADS = 3, WORDS = 30000 };

typedef struct writer {
  uv_thread_t thread;
  tsp_interner interner;
  uint32_t ids[WORDS];
} writer;

static void intern_words(void *context) {
  writer *self = context;
  for (int i = 0; i < 2 * WORDS; i++)
    self->ids[i % WORDS] = tsp_intern_printf(&self->interner, "word %d", i % WORDS);
}

static void threads_agree_on_one_id_for_each_text(void **state) {
  (void)state;
  tsp_memory *memory = tsp_memory_new();
  tsp_pool pool;
  tsp_pool_init(&pool, memory);
  uv_mutex_t *lock = tsp_mutex_new(memory);
  writer *writers = tsp_alloc(memory, THREADS * sizeof *writers);
  for (size_t t = 0; t < THREADS; t++) {
    tsp_interner_init(&writers[t].interner, &pool, lock, memory);
    assert_int_equal(uv_thread_create(&writers[t].thread, intern_words, &writers[t]), 0);
  }
  for (size_t t = 0; t < THREADS; t++) uv_thread_join(&writers[t].thread);

  assert_int_equal(pool.count, WORDS + 1);
  for (size_t t = 1; t < THREADS; t++)
    assert_memory_equal(writers[t].ids, writers[0].ids, sizeof writers->ids);
  for (int i = 0; i < WORDS; i++) {
    char word[32];
    (void)snprintf(word, sizeof word, "word %d", i);
    assert_string_equal(tsp_pool_text(&pool, writers->ids[i]).data, word);
    assert_int_equal(tsp_pool_find(&pool, tsp_str_of(word)), writers->ids[i]);
  }
  assert_int_equal(tsp_pool_find(&pool, TSP_STR("")), 0);
  assert_int_not_equal(tsp_intern(&writers->interner, TSP_STR("")), 0);
  assert_int_not_equal(tsp_intern(&writers->interner, TSP_STR("a\0b")),
                       tsp_intern(&writers->interner, TSP_STR("a")));
  tsp_memory_free(memory);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(threads_agree_on_one_id_for_each_text)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
