/* ftrace.h: what the files that import Perfetto's ftrace bundles share.
 *
 *   bundles.c   the ordered step: a bundle's CPU, clock, symbols and descriptors
 *   events.c    its events, decoded in parallel and later given to core/kernel
 *   compact.c   its switches and wakings, which come as columns
 *   recorder.c  what the recorder says of itself, and from when its events are valid */
#pragma once

#include "core/import/proto/ftrace/catalog.h"
#include "core/import/proto/ftrace/layout.h"
#include "core/import/proto/module.h"
#include "core/kernel/kernel.h"

#define TSP_FTRACE_STATS(X)                                                                       \
  X(ftrace_bundle_tokenizer_errors, ERROR, ANALYSIS, "Ftrace bundles or events that are damaged") \
  X(ftrace_missing_event_id, INFO, ANALYSIS, "Ftrace events with no content")                     \
  X(ftrace_unknown_events, NOTICE, TRACE, "Ftrace events of a kind that is not known")            \
  X(ftrace_unknown_fields, INFO, TRACE, "Ftrace events with a field that is not known")           \
  X(ftrace_unknown_clock, DATA_LOSS, TRACE, "Ftrace bundles on a clock that no snapshot shows")   \
  X(ftrace_generic_descriptor_errors, ERROR, ANALYSIS,                                            \
    "Generic ftrace events that no descriptor fits")                                              \
  X(ftrace_packet_before_tracing_start, INFO, ANALYSIS, "Ftrace events from before the trace")    \
  X(ftrace_setup_errors, NOTICE, TRACE, "Ftrace events or atrace categories not enabled")         \
  X(ftrace_parse_errors, ERROR, TRACE, "Faults that the recorder found in the kernel's buffers")  \
  X(ftrace_abi_errors_skipped_zero_data_length, INFO, ANALYSIS,                                   \
    "Kernel buffer pages that were padded with zeros")                                            \
  X(compact_sched_has_parse_errors, ERROR, TRACE, "Compact scheduling columns that are damaged")  \
  X(compact_sched_switch_skipped, INFO, ANALYSIS, "Compact switches that were a CPU's first")     \
  X(compact_sched_waking_skipped, INFO, ANALYSIS, "Compact wakings before a CPU's first switch")
TSP_FTRACE_STATS(TSP_DECLARE_STAT)

/* Each CPU has these streams. Events of one time are ranked by when their streams first came. */
typedef enum tsp_ftrace_stream {
  TSP_FTRACE_SWITCHES,
  TSP_FTRACE_WAKINGS,
  TSP_FTRACE_EVENTS,
  TSP_FTRACE_STREAMS,
} tsp_ftrace_stream;

typedef struct tsp_ftrace {
  tsp_proto *proto;
  tsp_trackers *trackers;
  tsp_kernel *kernel;
  bool keeps_rows; /* Of `ftrace_event`. */
  tsp_event_kind event_kind, switch_event_kind, list_event_kind, generic_kind;
  struct tsp_compact *compact;

  /* The rest is for the ordered step, and then for the handlers. */
  tsp_map decoders;  /* From a chunk to its thread's. */
  tsp_map described; /* From the number of a generic event to its layout. */
  TSP_ARRAY(int64_t) ranks[TSP_FTRACE_STREAMS];
  int64_t last_rank;
  TSP_ARRAY(bool) has_bundle; /* By CPU. */
  uint64_t snapshot_ts;
  tsp_map first_counts;     /* From a stat and a CPU to its value at the start, plus one. */
  tsp_map failed_sequences; /* Those whose errors of set-up are counted. */
  bool keeps_old_events;
  /* Events before `start_ts` are dropped. Those before `valid_ts` only get a row. */
  bool knows_start;
  int64_t start_ts, valid_ts;
} tsp_ftrace;

typedef struct tsp_ftrace_bundle {
  tsp_str bytes, compact;
  uint64_t offset;
  uint32_t cpu;
  int64_t ranks[TSP_FTRACE_STREAMS];
  tsp_clock *clock; /* NULL if its times are trace time already. */
  tsp_ftrace_symbols symbols;
} tsp_ftrace_bundle;

/* One for each thread. */
typedef struct tsp_ftrace_decoder {
  const tsp_ftrace *ftrace;
  tsp_chunk *chunk;
  tsp_memory *memory;
  TSP_ARRAY(tsp_ftrace_bundle) bundles; /* Those that wait for the parallel step. */
  tsp_map symbols;
  TSP_ARRAY(tsp_strid) names; /* Of the threads in a bundle's compact columns. */
  tsp_ftrace_layout *layouts[TSP_FTRACE_NUMBERS];
} tsp_ftrace_decoder;

/* Starts an event at a time on the bundle's clock, and writes its CPU. */
static TSP_ALWAYS_INLINE tsp_buffer *tsp_ftrace_start_event(tsp_ftrace_decoder *decoder,
                                                            const tsp_ftrace_bundle *bundle,
                                                            tsp_ftrace_stream stream,
                                                            tsp_event_kind kind, uint64_t time) {
  int64_t ts = (int64_t)time;
  if (TSP_UNLIKELY(bundle->clock))
    tsp_clocks_convert(decoder->ftrace->proto->clocks, bundle->clock, time, &ts);
  tsp_buffer *payload = tsp_event_start(&decoder->chunk->events, kind, ts, bundle->ranks[stream]);
  tsp_buffer_varint(payload, bundle->cpu);
  return payload;
}

/* events.c */
enum { TSP_FTRACE_BUNDLE_EVENT = 2 };
void tsp_ftrace_open_events(tsp_ftrace *ftrace);
void tsp_ftrace_find_symbols(tsp_ftrace_decoder *decoder, const tsp_ftrace_bundle *bundle,
                             tsp_sequence *sequence);
void tsp_ftrace_decode_events(tsp_ftrace_decoder *decoder, const tsp_ftrace_bundle *bundle);

/* compact.c */
enum { TSP_COMPACT_SWITCH_TIMES = 1, TSP_COMPACT_WAKING_TIMES = 7 };
void tsp_ftrace_open_compact(tsp_ftrace *ftrace);
void tsp_ftrace_decode_compact(tsp_ftrace_decoder *decoder, const tsp_ftrace_bundle *bundle);

/* recorder.c */
extern const tsp_stat tsp_stat_ftrace_cpu_has_data_loss;
void tsp_ftrace_read_stats(void *module, const tsp_packet *packet);
/* A CPU's buffer has lost nothing since `ts`. */
void tsp_ftrace_valid_since(tsp_ftrace *ftrace, int64_t ts);
/* The slow half of tsp_ftrace_is_kept(). */
bool tsp_ftrace_check_start(tsp_ftrace *ftrace, int64_t ts);

/* False, having counted it, for an event from before the trace started. Handlers ask first. */
static inline bool tsp_ftrace_is_kept(tsp_ftrace *ftrace, int64_t ts) {
  return TSP_LIKELY(ftrace->knows_start && ts >= ftrace->start_ts) ||
         tsp_ftrace_check_start(ftrace, ts);
}
