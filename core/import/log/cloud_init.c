/* A module has a "start: NAME: " and a "finish: NAME: RESULT: " line. A stage has only the second,
 * since it starts before logging does, so its banner stands in for the first. */
#include "core/import/log/cloud_init.h"

#include "core/base/calendar.h"
#include "core/import/log/text.h"

bool tsp_cloud_read_banner(tsp_str message, tsp_cloud_banner *out) {
  if (!tsp_take(&message, TSP_STR("Cloud-init v. "))) return false;
  *out = (tsp_cloud_banner){0};
  tsp_str skipped;
  if (tsp_take_through(&message, TSP_STR(" running '"), &skipped))
    tsp_take_through(&message, TSP_STR("'"), &out->stage);
  out->has_date = tsp_take_through(&message, TSP_STR(" at "), &skipped) &&
                  tsp_take_mail_stamp(&message, &out->date) && out->date.has_zone &&
                  tsp_stamp_is_possible(&out->date);
  out->has_uptime = tsp_take_through(&message, TSP_STR(" Up "), &skipped) &&
                    tsp_take_seconds_stamp(&message, &out->uptime) &&
                    tsp_stamp_is_possible(&out->uptime);
  return true;
}

static int64_t local_seconds(const tsp_stamp *stamp, int year) {
  return tsp_days_of_date(year, stamp->month, stamp->day) * TSP_DAY_SECONDS +
         stamp->ns / TSP_SECOND_NS;
}

bool tsp_cloud_zone(const tsp_cloud_banner *banner, const tsp_stamp *stamp, int32_t *out) {
  enum { QUARTER_HOUR = 900, MOST_QUARTERS = 14 * 4, LONGEST_DELAY = 120 };
  if (!banner->has_date) return false;
  int year = banner->date.year;
  int64_t gap = local_seconds(stamp, stamp->has_year ? stamp->year : year) -
                (local_seconds(&banner->date, year) - banner->date.zone);
  for (int32_t offset = -MOST_QUARTERS * QUARTER_HOUR; offset <= MOST_QUARTERS * QUARTER_HOUR;
       offset += QUARTER_HOUR) {
    if (gap < offset - LONGEST_DELAY || gap > offset + LONGEST_DELAY) continue;
    *out = offset;
    return true;
  }
  return false;
}

/* With one arg, unless its value is empty. */
static tsp_slice_event event_of(const tsp_cloud_slices *slices, int64_t ts, tsp_strid name,
                                const char *key, tsp_str value) {
  static const tsp_track_kind kind = {"cloud_init", .name = "cloud-init"};
  tsp_scribe *scribe = &slices->trackers->draft.scribe;
  tsp_slice_event event = {ts, tsp_track_of(&slices->trackers->tracks, &kind, NULL, NULL),
                           .category = tsp_intern_text(&scribe->strings, "cloud-init"),
                           .name = name};
  if (value.size) tsp_arg_add_text(&scribe->args, tsp_arg_named(&scribe->args, key), value);
  event.args = tsp_arg_take(&scribe->args);
  return event;
}

static void begin(tsp_cloud_slices *slices, int64_t ts, tsp_strid name, tsp_str description) {
  tsp_slice_event event = event_of(slices, ts, name, "description", description);
  if (tsp_slice_begin(&slices->trackers->slices, &event) != TSP_NO_ROW)
    *TSP_PUSH(slices->trackers->draft.memory, &slices->open) = name;
}

static void end_innermost(tsp_cloud_slices *slices, int64_t ts, tsp_str result) {
  tsp_strid name = slices->open.items[--slices->open.count];
  tsp_slice_event event = event_of(slices, ts, name, "result", result);
  tsp_slice_end(&slices->trackers->slices, &event);
}

/* What never says that it finished ends with the last entry that could be its own. */
static void abandon_to(tsp_cloud_slices *slices, size_t depth) {
  while (slices->open.count > depth)
    end_innermost(slices, slices->previous_ts, TSP_STR("UNFINISHED"));
}

static void finish(tsp_cloud_slices *slices, int64_t ts, tsp_strid name, tsp_str result) {
  size_t depth = slices->open.count;
  while (depth > 0 && slices->open.items[depth - 1] != name) depth--;
  if (depth == 0) {
    tsp_stats_at_time(&slices->trackers->draft.scribe.stats, &tsp_stat_slice_end_without_begin, ts);
    return;
  }
  abandon_to(slices, depth);
  end_innermost(slices, ts, result);
}

static bool is_in_stage(const tsp_cloud_slices *slices, tsp_strid name) {
  return slices->open.count > 0 && slices->open.items[0] == name;
}

/* A banner names its stage as the command line does. */
static void begin_stage(tsp_cloud_slices *slices, int64_t ts, tsp_str command) {
  tsp_interner *strings = &slices->trackers->draft.scribe.strings;
  if (tsp_str_is(command, "init")) command = TSP_STR("init-network");
  tsp_strid name = tsp_take(&command, TSP_STR("modules:"))
                       ? tsp_intern_printf(strings, "modules-%.*s", TSP_STR_ARGS(command))
                       : tsp_intern(strings, command);
  if (slices->stage_has_banner || !is_in_stage(slices, name)) {
    abandon_to(slices, 0);
    begin(slices, ts, name, TSP_STR(""));
  }
  slices->stage_has_banner = true;
}

void tsp_cloud_slices_add(tsp_cloud_slices *slices, int64_t ts, tsp_str message) {
  tsp_interner *strings = &slices->trackers->draft.scribe.strings;
  tsp_cloud_banner banner;
  tsp_str name, result;
  if (tsp_cloud_read_banner(message, &banner)) {
    if (banner.stage.size) begin_stage(slices, ts, banner.stage);
  } else if (tsp_take(&message, TSP_STR("start: "))) {
    if (tsp_take_through(&message, TSP_STR(": "), &name) &&
        !is_in_stage(slices, tsp_intern(strings, name))) {
      if (slices->open.count == 0) slices->stage_has_banner = false;
      begin(slices, ts, tsp_intern(strings, name), message);
    }
  } else if (tsp_take(&message, TSP_STR("finish: ")) &&
             tsp_take_through(&message, TSP_STR(": "), &name) &&
             tsp_take_through(&message, TSP_STR(":"), &result)) {
    finish(slices, ts, tsp_intern(strings, name), result);
  }
  slices->previous_ts = ts;
}
