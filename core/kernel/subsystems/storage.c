/* storage.c: the module for block requests, UFS commands and the statistics of file systems. */
#include <stdio.h>

#include "core/kernel/rule.h"

/* Perfetto makes this a counter track, although it holds slices. */
static const tsp_track_kind block = {"block_io", true, .dimensions = {{"block_device"}}};
static const tsp_track_kind ufs_queue = {"ufs_command_count", true, .name = "io.ufs.command.count"};
static const tsp_track_kind ufs_tag = {"ufs_command_tag", .dimensions = {{"ufs_tag"}}};
static const tsp_track_kind ufs_clock = {"ufs_clkgating", true,
                                         .name = "io.ufs.clkgating (OFF:0/REQ_OFF/REQ_ON/ON:3)"};
#define F2FS_TRACK(type)                           \
  {                                                \
    type, true, type ".[{0}].{1}", .dimensions = { \
      {"linux_device", TSP_ARG_STRING},            \
      {"counter_key", TSP_ARG_STRING}              \
    }                                              \
  }
static const tsp_track_kind f2fs_bytes = F2FS_TRACK("f2fs_iostat");
static const tsp_track_kind f2fs_latency = F2FS_TRACK("f2fs_iostat_latency");

static tsp_strid intern(const tsp_kernel_event *event, const char *text) {
  return tsp_intern_text(&event->trackers->draft.scribe.strings, text);
}

#define SCSI_COMMAND                                                                            \
  "{opcode:0=TEST UNIT READY,3=REQUEST SENSE,4=FORMAT UNIT,8=READ (6),10=WRITE (6),18=INQUIRY," \
  "27=START STOP UNIT,29=SEND DIAGNOSTIC,37=READ CAPACITY (10),40=READ (10),42=WRITE (10),"     \
  "47=VERIFY,52=PRE-FETCH (10),53=SYNCHRONIZE CACHE (10),59=WRITE BUFFER,60=READ BUFFER,"       \
  "66=UNMAP,85=MODE SELECT (10),90=MODE SENSE (10),136=READ (16),138=WRITE (16),"               \
  "144=PRE-FETCH (16),145=SYNCHRONIZE CACHE (16),158=READ CAPACITY (16),160=REPORT LUNS,"       \
  "162=SECURITY PROTOCOL IN,181=SECURITY PROTOCOL OUT,UNDEFINED}"
#define ON_TAG &ufs_tag, {"{tag}"}, .track_name = "{$given}"

static void on_ufs_command(void *rules, const tsp_kernel_event *event) {
  enum { DOORBELL, STEP, TAG, GROUP };
  enum { SENT, COMPLETED };
  static const tsp_rule begin = {TSP_BEGIN, ON_TAG, .name = SCSI_COMMAND};
  static const tsp_rule begin_in_group = {TSP_BEGIN, ON_TAG,
                                          .name = SCSI_COMMAND " (GID={group_id:x})"};
  static const tsp_rule end = {TSP_END, ON_TAG};
  int64_t step = tsp_field_integer(event, STEP);
  /* The doorbell has a bit for each command in the queue, on the controllers that report it. */
  int queued = __builtin_popcount((uint32_t)tsp_field_integer(event, DOORBELL));
  tsp_event_count(event, &ufs_queue, NULL, queued ? queued : step != COMPLETED);
  const tsp_rule *rule = &end;
  if (step == SENT) rule = tsp_field_integer(event, GROUP) ? &begin_in_group : &begin;
  char track[32];
  (void)snprintf(track, sizeof track, "io.ufs.command.tag[%03u]",
                 (unsigned)tsp_field_integer(event, TAG));
  tsp_rule_apply_given(rules, rule, event, TSP_ARG_STRING, intern(event, track));
}

/* The kernel's order is off, on, turning off, turning on. The track's rises from off to on. */
static void on_ufs_clock(void *rules, const tsp_kernel_event *event) {
  (void)rules;
  static const double levels[] = {0, 3, 1, 2};
  uint64_t gating = (uint64_t)tsp_field_integer(event, 0);
  tsp_event_count(event, &ufs_clock, NULL, gating < TSP_COUNT_OF(levels) ? levels[gating] : 0);
}

#define F2FS(track, key, field) \
  { TSP_COUNT, track, {"{$given}", key}, .value = "{" field "}" }
#define BYTES(key, field) F2FS(&f2fs_bytes, key, field)
#define LATENCY(key, field)                                                                       \
  F2FS(&f2fs_latency, key "_peak", field "_peak"), F2FS(&f2fs_latency, key "_avg", field "_avg"), \
      F2FS(&f2fs_latency, key "_cnt", field "_cnt")

/* Each ends with a rule of no track. */
static const tsp_rule byte_counters[] = {
    BYTES("write_app_total", "app_wio"),
    BYTES("write_app_direct", "app_dio"),
    BYTES("write_app_buffered", "app_bio"),
    BYTES("write_app_mapped", "app_mio"),
    BYTES("write_fs_data", "fs_dio"),
    BYTES("write_fs_node", "fs_nio"),
    BYTES("write_fs_meta", "fs_mio"),
    BYTES("write_gc_data", "fs_gc_dio"),
    BYTES("write_gc_node", "fs_gc_nio"),
    BYTES("write_cp_data", "fs_cp_dio"),
    BYTES("write_cp_node", "fs_cp_nio"),
    BYTES("write_cp_meta", "fs_cp_mio"),
    BYTES("read_app_total", "app_rio"),
    BYTES("read_app_direct", "app_drio"),
    BYTES("read_app_buffered", "app_brio"),
    BYTES("read_app_mapped", "app_mrio"),
    BYTES("read_fs_data", "fs_drio"),
    BYTES("read_fs_gdata", "fs_gdrio"),
    BYTES("read_fs_cdata", "fs_cdrio"),
    BYTES("read_fs_node", "fs_nrio"),
    BYTES("read_fs_meta", "fs_mrio"),
    BYTES("other_fs_discard", "fs_discard"),
    {0},
};
static const tsp_rule latency_counters[] = {
    LATENCY("read_data", "d_rd"),           LATENCY("read_node", "n_rd"),
    LATENCY("read_meta", "m_rd"),           LATENCY("write_sync_data", "d_wr_s"),
    LATENCY("write_sync_node", "n_wr_s"),   LATENCY("write_sync_meta", "m_wr_s"),
    LATENCY("write_async_data", "d_wr_as"), LATENCY("write_async_node", "n_wr_as"),
    LATENCY("write_async_meta", "m_wr_as"), {0},
};

static void on_f2fs_statistics(void *rules, const tsp_kernel_event *event) {
  uint64_t number = (uint64_t)tsp_field_integer(event, 0);
  char text[8];
  (void)snprintf(text, sizeof text, "%u:%u", (uint8_t)(number >> 8), (uint8_t)number);
  tsp_strid device = intern(event, text);
  for (const tsp_rule *rule = event->data; rule->track; rule++)
    tsp_rule_apply_given(rules, rule, event, TSP_ARG_STRING, device);
}

#define REQUEST \
  &block, {"{dev}"}, .name = "block_io", .args = {{"sector", TSP_ARG_UINT, "{sector}"}}

static const tsp_kernel_handler handlers[] = {
    TSP_RULE("block_io_start", TSP_BEGIN, REQUEST),
    TSP_RULE("block_io_done", TSP_END, REQUEST),
    {"ufshcd_command", on_ufs_command, .fields = {"doorbell", "str_t", "tag", "group_id"}},
    {"ufshcd_clk_gating", on_ufs_clock, .fields = {"state"}},
    {"f2fs_iostat", on_f2fs_statistics, {"dev"}, .data = byte_counters},
    {"f2fs_iostat_latency", on_f2fs_statistics, {"dev"}, .data = latency_counters},
    {0},
};

const tsp_kernel_module tsp_storage_module = {handlers, .state = &tsp_rules_type};
