#include "core/store/args.h"

const char *tsp_arg_type_name(tsp_arg_type type) {
#define AS_NAME(id, name) name,
  static const char *const names[] = {TSP_ARG_TYPES(AS_NAME)};
  return names[type];
}

bool tsp_args_find(const tsp_args *args, int64_t arg_set_id, tsp_strid key, tsp_arg *out) {
  if (arg_set_id < 0 || arg_set_id >= tsp_args_set_count(args)) return false;
  tsp_arg_reader reader = tsp_args_read(args, (uint32_t)arg_set_id);
  while (tsp_args_next(&reader, out))
    if (out->name.key == key) return true;
  return false;
}
