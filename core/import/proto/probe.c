#include "core/import/proto/probe.h"

extern const tsp_stat tsp_stat_clock_sync_failure_unknown_source_clock;

static void handle_event(void *module, int64_t ts, const uint8_t *payload, size_t size) {
  tsp_message content;
  tsp_message_read(&content, (tsp_str){(const char *)payload, size});
  ((tsp_probe *)module)->handle(module, ts, &content);
}

void *tsp_probe_open(tsp_proto *proto, size_t size, tsp_probe_handler *handle) {
  const tsp_import *import = proto->import;
  tsp_probe *probe = tsp_alloc(import->memory, size);
  probe->trackers = import->trackers;
  probe->scribe = &import->trackers->draft.scribe;
  probe->text.memory = import->memory;
  probe->handle = handle;
  if (handle) probe->kind = tsp_sorter_add_handler(import->sorter, handle_event, probe);
  return probe;
}

void tsp_probe_defer(void *module, const tsp_packet *packet) {
  tsp_packet_to_event(packet, ((tsp_probe *)module)->kind);
}

tsp_strid tsp_probe_format(tsp_probe *probe, const char *format, ...) {
  probe->text.size = 0;
  va_list arguments;
  va_start(arguments, format);
  tsp_buffer_vprintf(&probe->text, format, arguments);
  va_end(arguments);
  return tsp_intern(&probe->scribe->strings, tsp_buffer_str(&probe->text));
}

bool tsp_probe_time(const tsp_packet *packet, uint32_t clock_id, uint64_t ns, int64_t *out) {
  if (tsp_clocks_convert(packet->proto->clocks, tsp_packet_clock(packet, clock_id), ns, out))
    return true;
  tsp_packet_problem(packet, &tsp_stat_clock_sync_failure_unknown_source_clock);
  return false;
}

void tsp_probe_count_with_args(tsp_probe *probe, int64_t ts, tsp_row track, double value) {
  tsp_draft *draft = &probe->trackers->draft;
  tsp_row row = tsp_draft_add_counter(draft, ts, track, value);
  tsp_draft_attach_args(draft, &draft->tables[TSP_TABLE_counter], row, TSP_COL_counter_arg_set_id,
                        tsp_arg_take(&probe->scribe->args));
}
