/* annotate.c: see annotate.h. */
#include "core/symbols/annotate.h"

#include "core/store/lookup.h"

/* What kind of code a mapping holds, by how a part of its path starts. The first match counts. */
static const struct mapping_rule {
  char from_last; /* The part starts at the last of these, or with 0 is the whole path. */
  const char *start;
  tsp_annotation kind;
} mapping_rules[] = {
    {0, "/memfd:jit-cache", TSP_ANNOTATION_JIT}, {0, "/memfd:jit-zygote-cache", TSP_ANNOTATION_JIT},
    {'/', "/libart.so", TSP_ANNOTATION_RUNTIME}, {'/', "/libartd.so", TSP_ANNOTATION_RUNTIME},
    {'.', ".dex", TSP_ANNOTATION_INTERPRETED},   {'.', ".vdex", TSP_ANNOTATION_INTERPRETED},
    {'.', ".jar", TSP_ANNOTATION_INTERPRETED},   {'.', ".apk", TSP_ANNOTATION_INTERPRETED},
    {'.', ".oat", TSP_ANNOTATION_AOT},           {'.', ".odex", TSP_ANNOTATION_AOT},
};

static tsp_annotation classify_mapping(tsp_str path) {
  for (size_t i = 0; i < TSP_COUNT_OF(mapping_rules); i++) {
    const struct mapping_rule *rule = &mapping_rules[i];
    size_t offset = rule->from_last ? path.size : 0;
    for (size_t at = 0; rule->from_last && at < path.size; at++)
      if (path.data[at] == rule->from_last) offset = at;
    if (tsp_str_starts_with(tsp_str_skip(path, offset), tsp_str_of(rule->start))) return rule->kind;
  }
  return TSP_ANNOTATION_NONE;
}

static bool is_interpreter(tsp_str function) {
  static const char *const starts[] = {"nterp_", "Nterp", "ExecuteNterp", "ExecuteSwitchImpl",
                                       "_ZN3art11interpreter"};
  for (size_t i = 0; i < TSP_COUNT_OF(starts); i++)
    if (tsp_str_starts_with(function, tsp_str_of(starts[i]))) return true;
  return false;
}

tsp_annotation tsp_annotate(tsp_annotator *annotator, const tsp_trace *trace, tsp_row frame) {
  if (annotator->after_trampoline) { /* The native method itself, even if it is one of ART's. */
    *annotator = (tsp_annotator){.in_java = true};
    return TSP_ANNOTATION_NONE;
  }
  if (frame == TSP_NO_ROW) return TSP_ANNOTATION_NONE;
  const tsp_table *frames = &trace->tables[TSP_TABLE_stack_profile_frame];
  const tsp_table *mappings = &trace->tables[TSP_TABLE_stack_profile_mapping];
  tsp_str function = tsp_table_text(frames, TSP_COL_stack_profile_frame_name, frame);
  annotator->after_trampoline = tsp_str_is(function, "art_jni_trampoline");
  if (annotator->after_trampoline) return TSP_ANNOTATION_RUNTIME;

  tsp_row mapping = tsp_table_follow(frames, TSP_COL_stack_profile_frame_mapping, frame, mappings);
  if (mapping == TSP_NO_ROW) return TSP_ANNOTATION_NONE;
  tsp_annotation kind =
      classify_mapping(tsp_table_text(mappings, TSP_COL_stack_profile_mapping_name, mapping));
  if (kind != TSP_ANNOTATION_RUNTIME) {
    annotator->in_java |= kind != TSP_ANNOTATION_NONE;
    return kind;
  }
  if (!annotator->in_java) return TSP_ANNOTATION_NONE;
  return is_interpreter(function) ? TSP_ANNOTATION_INTERPRETER : TSP_ANNOTATION_RUNTIME;
}

const char *tsp_annotation_name(tsp_annotation annotation) {
  static const char *const names[] = {
      [TSP_ANNOTATION_INTERPRETED] = "interp",
      [TSP_ANNOTATION_JIT] = "jit",
      [TSP_ANNOTATION_AOT] = "aot",
      [TSP_ANNOTATION_RUNTIME] = "common-frame",
      [TSP_ANNOTATION_INTERPRETER] = "common-frame-interp",
  };
  return names[annotation];
}
