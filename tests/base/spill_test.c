#include "core/base/spill.h"

#include <uv.h>

#include "core/store/cold_index.h"
#include "tests/support/check.h"

enum { LIMIT = 1 << 20 };

static void spilled_bytes_outlive_their_pages_and_neighbours(void **state) {
  enum { BLOCKS = 400, BLOCK_BYTES = 100 << 10 };
  (void)state;
  tsp_memory *memory = tsp_memory_new();
  uint8_t *blocks[BLOCKS];
  for (size_t i = 0; i < BLOCKS; i++) {
    blocks[i] = tsp_alloc(memory, BLOCK_BYTES + i);
    assert_int_equal(blocks[i][0] | blocks[i][BLOCK_BYTES + i - 1], 0);
    memset(blocks[i], (uint8_t)i, BLOCK_BYTES + i);
  }
  size_t size = tsp_memory_size(memory);
  for (size_t i = 1; i < BLOCKS; i += 2) {
    tsp_release(memory, blocks[i]);
    size -= BLOCK_BYTES + i;
  }
  assert_int_equal(tsp_memory_size(memory), size);
  uv_sleep(10); /* For the pages to be dropped. */
  for (size_t i = 0; i < BLOCKS; i += 2) {
    assert_int_equal(blocks[i][0], (uint8_t)i);
    assert_memory_equal(blocks[i], blocks[i] + 1, BLOCK_BYTES + i - 1);
  }
  tsp_memory_free(memory);
}

static tsp_str text_of(const uint32_t *number) {
  return (tsp_str){(const char *)number, sizeof *number};
}

static void a_pool_with_a_cold_index_stores_each_text_once(void **state) {
  enum { COUNT = 300000 };
  (void)state;
  tsp_memory *memory = tsp_memory_new();
  tsp_pool pool;
  tsp_pool_init(&pool, memory);
  for (uint32_t i = 1; i <= COUNT; i++) {
    uint32_t earlier = i / 2 + 1;
    assert_int_equal(tsp_pool_intern(&pool, text_of(&i)), i);
    if (i > 1) assert_int_equal(tsp_pool_intern(&pool, text_of(&earlier)), earlier);
  }
  assert_non_null(pool.cold);
  for (int pass = 0; pass < 2; pass++) {
    for (uint32_t i = 1; i <= 2 * COUNT; i += 7)
      assert_int_equal(tsp_pool_find(&pool, text_of(&i)), i <= COUNT ? i : 0);
    tsp_cold_index_dissolve(&pool);
  }
  assert_null(pool.cold);
  tsp_memory_free(memory);
}

int main(void) {
  tsp_spill_set_limit(LIMIT, NULL);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(spilled_bytes_outlive_their_pages_and_neighbours),
      cmocka_unit_test(a_pool_with_a_cold_index_stores_each_text_once),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
