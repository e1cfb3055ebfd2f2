/* trace_stats.c: the module that copies the tracing service's own counters into `stats`. */
#include "core/import/proto/module.h"

/* A counter in a message: its field, then its name, severity and description. */
typedef struct counter {
  uint32_t field;
  tsp_stat stat;
} counter;

#define COUNTER(field, name, severity, description)                    \
  {                                                                    \
    field, {                                                           \
#name, TSP_SEVERITY_##severity, TSP_STAT_FROM_TRACE, description \
    }                                                                  \
  }

static const counter service_counters[] = {
    COUNTER(2, traced_producers_connected, INFO, "Producers connected"),
    COUNTER(3, traced_producers_seen, INFO, "Producers ever connected"),
    COUNTER(4, traced_data_sources_registered, INFO, "Data sources registered"),
    COUNTER(5, traced_data_sources_seen, INFO, "Data sources ever registered"),
    COUNTER(6, traced_tracing_sessions, INFO, "Tracing sessions running"),
    COUNTER(7, traced_total_buffers, INFO, "Buffers of all sessions"),
    COUNTER(8, traced_chunks_discarded, INFO, "Chunks that reached no buffer"),
    COUNTER(9, traced_patches_discarded, INFO, "Patches that reached no buffer"),
    COUNTER(12, traced_flushes_requested, INFO, "Flushes requested"),
    COUNTER(13, traced_flushes_succeeded, INFO, "Flushes that succeeded"),
    COUNTER(14, traced_flushes_failed, DATA_LOSS, "Flushes that the recorder could not finish"),
    {0},
};

static const counter filter_counters[] = {
    COUNTER(1, filter_input_packets, INFO, "Packets given to the trace filter"),
    COUNTER(2, filter_input_bytes, INFO, "Bytes given to the trace filter"),
    COUNTER(3, filter_output_bytes, INFO, "Bytes that the trace filter kept"),
    COUNTER(4, filter_errors, ERROR, "Packets that the trace filter could not read"),
    COUNTER(5, filter_time_taken_ns, INFO, "Nanoseconds spent in the trace filter"),
    {0},
};

/* Here the field is a value of the final flush's outcome. */
static const counter outcome_counters[] = {
    COUNTER(1, traced_final_flush_succeeded, INFO, "Final flushes that succeeded"),
    COUNTER(2, traced_final_flush_failed, DATA_LOSS, "Final flushes that failed"),
    {0},
};

static const counter buffer_counters[] = {
    COUNTER(1, traced_buf_bytes_written, INFO, "Bytes written to the buffer"),
    COUNTER(2, traced_buf_chunks_written, INFO, "Chunks written to the buffer"),
    COUNTER(3, traced_buf_chunks_overwritten, INFO, "Chunks overwritten before being read"),
    COUNTER(4, traced_buf_write_wrap_count, INFO, "Times that the buffer wrapped"),
    COUNTER(5, traced_buf_patches_succeeded, INFO, "Patches applied to chunks"),
    COUNTER(6, traced_buf_patches_failed, DATA_LOSS, "Patches whose chunk the recorder had lost"),
    COUNTER(7, traced_buf_readaheads_succeeded, INFO, "Split packets that were joined"),
    COUNTER(8, traced_buf_readaheads_failed, INFO, "Split packets that were not whole yet"),
    COUNTER(9, traced_buf_abi_violations, DATA_LOSS, "Malformed chunks that the recorder dropped"),
    COUNTER(10, traced_buf_chunks_rewritten, INFO, "Chunks committed again"),
    COUNTER(11, traced_buf_chunks_committed_out_of_order, INFO, "Chunks committed out of order"),
    COUNTER(12, traced_buf_buffer_size, INFO, "Bytes in the buffer"),
    COUNTER(13, traced_buf_bytes_overwritten, INFO, "Bytes overwritten before being read"),
    COUNTER(14, traced_buf_bytes_read, INFO, "Bytes read from the buffer"),
    COUNTER(15, traced_buf_padding_bytes_written, INFO, "Bytes of padding written"),
    COUNTER(16, traced_buf_padding_bytes_cleared, INFO, "Bytes of padding cleared"),
    COUNTER(17, traced_buf_chunks_read, INFO, "Chunks read from the buffer"),
    COUNTER(18, traced_buf_chunks_discarded, INFO, "Chunks dropped because the buffer was full"),
    COUNTER(19, traced_buf_trace_writer_packet_loss, DATA_LOSS, "Losses of packets in writers"),
    COUNTER(20, traced_buf_chunks_relocated, INFO, "Chunks moved within the buffer"),
    {0},
};

/* Sums over a buffer's sequences. The field is an index into their `loss_counts`. */
static const counter loss_counters[] = {
    COUNTER(0, traced_buf_sequence_packet_loss, DATA_LOSS, "Gaps in the recorder's sequences"),
    COUNTER(1, traced_buf_data_loss_read_gap, DATA_LOSS, "Gaps from missing chunks"),
    COUNTER(2, traced_buf_data_loss_chunk_corrupted, DATA_LOSS, "Gaps from corrupt chunks"),
    COUNTER(3, traced_buf_data_loss_orphan_continuation, DATA_LOSS, "Gaps from headless packets"),
    COUNTER(4, traced_buf_data_loss_reassembly_gap, DATA_LOSS, "Gaps within split packets"),
    COUNTER(5, traced_buf_data_loss_reassembly_broken_chain, DATA_LOSS, "Gaps from broken splits"),
    COUNTER(6, traced_buf_data_loss_overwrite, DATA_LOSS, "Gaps from overwritten chunks"),
    COUNTER(7, traced_buf_data_loss_writer_abort, DATA_LOSS, "Gaps from abandoned packets"),
    COUNTER(8, traced_buf_data_loss_smb_full, DATA_LOSS, "Gaps from full shared memory"),
};

static const tsp_stat dropped_sequences = {"traced_buf_incremental_sequences_dropped",
                                           TSP_SEVERITY_DATA_LOSS, TSP_STAT_FROM_ANALYSIS,
                                           "Sequences that never had the state that they need"};

enum { BUFFER = 1, FILTER = 11, FINAL_FLUSH = 15, WRITER = 18 };
enum { WRITER_SEQUENCE = 1, WRITER_BUFFER = 4 };

static void copy_counters(tsp_stats *stats, const counter *list, tsp_str bytes, int64_t index) {
  tsp_message message;
  tsp_message_read(&message, bytes);
  for (; list->field; list++)
    tsp_stats_set(stats, &list->stat, index, tsp_get_int(&message, list->field));
}

/* Each packet restates the totals, so a first pass `resets` what a second one sums. */
static void sum_losses(tsp_stats *stats, const tsp_packet *packet, bool resets) {
  void (*record)(tsp_stats *, const tsp_stat *, int64_t, int64_t) =
      resets ? tsp_stats_set : tsp_stats_add;
  tsp_fields writers = tsp_fields_of(packet->content);
  for (tsp_str bytes; tsp_next_bytes(&writers, WRITER, &bytes);) {
    tsp_message writer;
    tsp_message_read(&writer, bytes);
    const tsp_sequence *sequence =
        tsp_map_get_pointer(&packet->proto->sequences, tsp_get_uint(&writer, WRITER_SEQUENCE), 0);
    if (!sequence) continue;
    int64_t buffer = tsp_get_int32(&writer, WRITER_BUFFER);
    for (const counter *loss = loss_counters; loss < loss_counters + TSP_LOSS_KINDS; loss++)
      record(stats, &loss->stat, buffer, resets ? 0 : (int64_t)sequence->loss_counts[loss->field]);
    record(stats, &dropped_sequences, buffer,
           !resets && sequence->lacked_state && !sequence->used_state);
  }
}

static void read_stats(void *module, const tsp_packet *packet) {
  tsp_stats *stats = module;
  tsp_message message;
  tsp_message_read(&message, packet->content);
  copy_counters(stats, service_counters, packet->content, TSP_NO_INDEX);
  if (tsp_has(&message, FILTER))
    copy_counters(stats, filter_counters, tsp_get_bytes(&message, FILTER), TSP_NO_INDEX);
  for (const counter *outcome = outcome_counters; outcome->field; outcome++)
    tsp_stats_add(stats, &outcome->stat, TSP_NO_INDEX,
                  tsp_get_uint(&message, FINAL_FLUSH) == outcome->field);
  tsp_fields buffers = tsp_get_all(&message, BUFFER);
  int64_t index = 0;
  for (tsp_str bytes; tsp_next_bytes(&buffers, BUFFER, &bytes);)
    copy_counters(stats, buffer_counters, bytes, index++);
  sum_losses(stats, packet, true);
  sum_losses(stats, packet, false);
}

static void *open_stats(tsp_proto *proto) {
  return &proto->import->trackers->draft.scribe.stats;
}

const tsp_proto_module tsp_trace_stats_module = {
    .claims = (const tsp_packet_claim[]){{TSP_PACKET_TRACE_STATS, read_stats, .raw = true}, {0}},
    .open = open_stats,
};
