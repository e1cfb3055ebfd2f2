#include "core/base/sync.h"

static void destroy_mutex(void *mutex) {
  uv_mutex_destroy(mutex);
}

static void destroy_condition(void *condition) {
  uv_cond_destroy(condition);
}

uv_mutex_t *tsp_mutex_new(tsp_memory *memory) {
  uv_mutex_t *mutex = TSP_NEW(memory, uv_mutex_t);
  if (uv_mutex_init(mutex) != 0) tsp_out_of_memory();
  tsp_memory_defer(memory, destroy_mutex, mutex);
  return mutex;
}

uv_cond_t *tsp_condition_new(tsp_memory *memory) {
  uv_cond_t *condition = TSP_NEW(memory, uv_cond_t);
  if (uv_cond_init(condition) != 0) tsp_out_of_memory();
  tsp_memory_defer(memory, destroy_condition, condition);
  return condition;
}
