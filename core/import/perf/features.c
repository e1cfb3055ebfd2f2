#include "core/import/perf/features.h"

#include <stdlib.h>

#include "core/import/perf/stats.h"
#include "core/kernel/machine.h"
#include "core/kernel/scheduler/task_state.h"
#include "core/track/clocks.h"

enum {
  TRACING_DATA = 1,
  BUILD_IDS = 2,
  HOST_NAME = 3,
  OS_RELEASE = 4,
  ARCH = 6,
  COMMAND_LINE = 11,
  EVENT_DESCRIPTIONS = 12,
  FOLDER_FORMAT = 24,
  CLOCK_DATA = 29,
  SIMPLEPERF_FILES = 128,
  SIMPLEPERF_META_INFO = 129,
  SIMPLEPERF_FILE_MESSAGES = 132,
  SIMPLEPERF_FIRST_MAPPINGS = 134,
};

static tsp_strid intern(tsp_perf_recording *recording, tsp_str text) {
  return tsp_intern(&recording->trackers->draft.scribe.strings, text);
}

bool tsp_perf_read_build_id(tsp_perf_recording *recording, uint16_t misc, tsp_str body) {
  static const char padding[4] = {0};
  tsp_perf_reader fields = tsp_perf_reader_of(body);
  tsp_perf_u32(&fields); /* pid */
  tsp_str id = tsp_perf_take(&fields, TSP_PERF_BUILD_ID_BYTES);
  size_t stated_size = tsp_perf_u32(&fields) & UINT8_MAX;
  if (fields.failed) return false;
  if (misc & PERF_MISC_BUILD_ID_SIZED)
    id.size = TSP_MIN(id.size, stated_size);
  else
    while (id.size && memcmp(id.data + id.size - sizeof padding, padding, sizeof padding) == 0)
      id.size -= sizeof padding;
  perf_mode mode = misc & PERF_MODE_MASK;
  if (mode != PERF_MODE_GUEST_KERNEL && mode != PERF_MODE_GUEST_USER)
    tsp_map_set(&recording->build_ids, intern(recording, tsp_until_nul(fields.rest)), 0,
                tsp_perf_build_id_text(recording, id));
  return true;
}

static void read_build_ids(tsp_perf_recording *recording, tsp_perf_reader *section) {
  while (section->rest.size) {
    tsp_perf_u32(section); /* type */
    uint16_t misc = tsp_perf_u16(section);
    tsp_str body = tsp_perf_take(section, (uint64_t)tsp_perf_u16(section) - PERF_HEADER_BYTES);
    if (!tsp_perf_read_build_id(recording, misc, body)) section->failed = true;
  }
}

static void read_release(tsp_perf_recording *recording, tsp_str release) {
  tsp_trackers *trackers = recording->trackers;
  tsp_metadata_text(&trackers->metadata, TSP_METADATA_SINGLE, TSP_STR("system_release"), release);
  recording->release = intern(recording, release);
  const char *text = tsp_pool_text(&trackers->draft.trace->strings, recording->release).data;
  char *end = NULL;
  unsigned major = (unsigned)strtoul(text, &end, 10);
  if (*end != '.') return;
  tsp_machine *machine = tsp_machine_of(trackers);
  machine->major = major;
  machine->minor = (unsigned)strtoul(end + 1, NULL, 10);
  tsp_set_kernel_version(trackers, machine->major, machine->minor);
}

static void read_command_line(tsp_perf_recording *recording, tsp_perf_reader *section) {
  tsp_buffer line = {.memory = recording->trackers->draft.memory};
  for (uint32_t i = 0, count = tsp_perf_u32(section); i < count && !section->failed; i++) {
    if (i > 0) tsp_buffer_byte(&line, ' ');
    tsp_buffer_append(&line, tsp_perf_take_sized_text(section));
  }
  recording->command = intern(recording, tsp_buffer_str(&line));
  tsp_release(line.memory, line.data);
}

static void read_event_descriptions(tsp_perf_recording *recording, tsp_perf_reader *section) {
  uint32_t count = tsp_perf_u32(section);
  uint32_t attr_size = tsp_perf_u32(section);
  for (uint32_t i = 0; i < count; i++) {
    tsp_perf_take(section, attr_size);
    uint32_t id_count = tsp_perf_u32(section);
    tsp_str name = tsp_perf_take_sized_text(section);
    tsp_str ids = tsp_perf_take_array(section, id_count, sizeof(uint64_t));
    if (section->failed) return;
    tsp_perf_attr *attr = ids.size ? tsp_perf_attr_of_id(recording, tsp_perf_word(ids.data, 0))
                          : i < recording->attrs.count ? recording->attrs.items[i]
                                                       : NULL;
    if (attr && name.size) attr->name = intern(recording, name);
  }
}

/* The time of day, and the recording's own clock at that moment. */
static void read_clock_data(tsp_perf_recording *recording, tsp_perf_reader *section) {
  tsp_perf_u64(section); /* The version, and the clock, which the attrs give too. */
  uint64_t wall_ns = tsp_perf_u64(section);
  uint64_t own_ns = tsp_perf_u64(section);
  const tsp_perf_attr *attr = tsp_perf_attr_of_id(recording, 0);
  if (section->failed || !attr || attr->time_base == TSP_TIME_WALL) return;
  tsp_clocks *clocks = tsp_clocks_of(recording->trackers);
  const tsp_clock_reading readings[] = {
      {tsp_clocks_get(clocks, attr->clock, 0), own_ns, 1, false},
      {tsp_clocks_get(clocks, TSP_CLOCK_REALTIME, 0), wall_ns, 1, false},
  };
  section->failed = !tsp_clocks_add_snapshot(clocks, readings, TSP_COUNT_OF(readings));
  tsp_origin_anchor(recording->trackers->origin, TSP_TIME_WALL, (int64_t)(wall_ns - own_ns),
                    "its clock data");
}

/* Lines of "name,type,config", in text that a NUL ends. */
static void read_event_types(tsp_perf_recording *recording, const char *text) {
  while (*text) {
    tsp_str line = {text, strcspn(text, "\n")};
    text += line.size + (text[line.size] != '\0');
    const char *config = memrchr(line.data, ',', line.size);
    const char *type = config ? memrchr(line.data, ',', (size_t)(config - line.data)) : NULL;
    if (type)
      tsp_map_set(&recording->names_by_kind, strtoul(type + 1, NULL, 10),
                  strtoull(config + 1, NULL, 10),
                  intern(recording, (tsp_str){line.data, (size_t)(type - line.data)}));
  }
}

static void read_meta_info(tsp_perf_recording *recording, tsp_perf_reader *section) {
  while (section->rest.size) {
    tsp_str key = tsp_perf_take_text(section);
    tsp_str value = tsp_perf_take_text(section);
    if (tsp_str_is(key, "event_type_info"))
      read_event_types(recording, value.data);
    else if (tsp_str_is(key, "trace_offcpu"))
      recording->traces_off_cpu = tsp_str_is(value, "true");
    else if (tsp_str_is(key, "android_build_fingerprint"))
      tsp_metadata_text(&recording->trackers->metadata, TSP_METADATA_SINGLE, key, value);
  }
}

static void read_files(tsp_perf_recording *recording, tsp_perf_reader *section,
                       bool (*read_file)(tsp_perf_embedded *, tsp_str)) {
  while (section->rest.size)
    if (!read_file(&recording->embedded, tsp_perf_take(section, tsp_perf_u32(section))))
      section->failed = true;
}

bool tsp_perf_read_feature(tsp_perf_recording *recording, uint64_t id, tsp_str section) {
  tsp_trackers *trackers = recording->trackers;
  tsp_perf_reader reader = tsp_perf_reader_of(section);
  if (section.size == 0) return true; /* As perf leaves one that it could not fill. */
  if (id >= SIMPLEPERF_FILES && id <= SIMPLEPERF_FIRST_MAPPINGS) recording->is_simpleperf = true;
  switch (id) {
    case TRACING_DATA: tsp_buffer_append(&recording->tracing_data, section); break;
    case BUILD_IDS: read_build_ids(recording, &reader); break;
    case HOST_NAME: recording->host = intern(recording, tsp_perf_take_sized_text(&reader)); break;
    case OS_RELEASE: read_release(recording, tsp_perf_take_sized_text(&reader)); break;
    case ARCH:
      recording->arch = intern(recording, tsp_perf_take_sized_text(&reader));
      tsp_machine_of(trackers)->architecture = recording->arch;
      break;
    case COMMAND_LINE: read_command_line(recording, &reader); break;
    case EVENT_DESCRIPTIONS: read_event_descriptions(recording, &reader); break;
    case FOLDER_FORMAT:
      tsp_stats_add(&trackers->draft.scribe.stats, &tsp_stat_perf_file_in_folder, TSP_NO_INDEX, 1);
      break;
    case CLOCK_DATA: read_clock_data(recording, &reader); break;
    case SIMPLEPERF_FILES: read_files(recording, &reader, tsp_perf_embed_file); break;
    case SIMPLEPERF_META_INFO: read_meta_info(recording, &reader); break;
    case SIMPLEPERF_FILE_MESSAGES: read_files(recording, &reader, tsp_perf_embed_message); break;
    case SIMPLEPERF_FIRST_MAPPINGS: tsp_buffer_append(&recording->first_records, section); break;
    default: break;
  }
  return !reader.failed;
}
