/* annotate.h: labels the frames of an Android stack by how the Java runtime, ART, ran them.
 *
 * A label depends on the frames nearer the root, so walk a stack from its root, with one zeroed
 * annotator. */
#pragma once

#include "core/store/trace.h"

typedef enum tsp_annotation {
  TSP_ANNOTATION_NONE,
  TSP_ANNOTATION_INTERPRETED,
  TSP_ANNOTATION_JIT,
  TSP_ANNOTATION_AOT,
  TSP_ANNOTATION_RUNTIME,     /* ART's own work between two Java frames. */
  TSP_ANNOTATION_INTERPRETER, /* The part of that which interprets. */
} tsp_annotation;

typedef struct tsp_annotator {
  bool in_java;
  bool after_trampoline;
} tsp_annotator;

/* `frame` is a row of stack_profile_frame, or TSP_NO_ROW. */
tsp_annotation tsp_annotate(tsp_annotator *annotator, const tsp_trace *trace, tsp_row frame);

/* Perfetto's word for it, or NULL for none. */
const char *tsp_annotation_name(tsp_annotation annotation);
