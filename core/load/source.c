#include "core/load/source.h"

#include <inttypes.h>

#include "core/import/registry.h"
#include "core/input/inflater.h"
#include "core/input/utf16.h"
#include "core/load/pipeline.h"

enum { MOST_COMPRESSION_LAYERS = 4, SHOWN_BYTES = 16, UUID_HASHED_BYTES = 4096 };

struct tsp_source {
  tsp_stream stream;
  const tsp_import *import;
  const atomic_bool *cancelled;
  unsigned layer;
  uint64_t size;
  tsp_buffer head; /* Until it is known which of the two below takes the bytes. */

  tsp_stream *unwrapper;  /* Leads to `inner`. */
  tsp_inflater *inflater; /* If that is what it is. */
  tsp_source *inner;

  tsp_pipeline *pipeline;
  const tsp_format *format;
  void *importer;
};

static tsp_status refuse(tsp_source *source, tsp_error *err) {
  tsp_buffer text = {.memory = source->import->memory};
  for (size_t i = 0; i < TSP_MIN(source->head.size, SHOWN_BYTES); i++) {
    uint8_t byte = source->head.data[i];
    if (byte >= ' ' && byte <= '~')
      tsp_buffer_byte(&text, byte);
    else
      tsp_buffer_printf(&text, "\\x%02x", byte);
  }
  tsp_buffer_printf(&text, "\", and is none of:");
  for (const tsp_format *const *format = tsp_formats; *format; format++)
    tsp_buffer_printf(&text, "%s %s", format == tsp_formats ? "" : ",", (*format)->title);
  /* Perfetto's web UI looks for the words and the code at the start. */
  return tsp_fail(err, TSP_BAD_INPUT,
                  "Unknown trace type provided (ERR:fmt): the input starts with \"%s", text.data);
}

static tsp_status pass_on(tsp_source *source, tsp_str bytes, tsp_error *err) {
  if (source->pipeline) return tsp_pipeline_write(source->pipeline, bytes, err);
  return source->unwrapper->write(source->unwrapper, bytes, err);
}

/* For an input that is compressed, or else in UTF-16. */
static tsp_status unwrap(tsp_source *source, tsp_str head, tsp_error *err) {
  tsp_memory *memory = source->import->memory;
  if (source->layer == MOST_COMPRESSION_LAYERS)
    return tsp_fail(err, TSP_BAD_INPUT, "the input is compressed more than %d times over",
                    MOST_COMPRESSION_LAYERS);
  source->inner = tsp_source_new(source->import, source->cancelled);
  source->inner->layer = source->layer + 1;
  tsp_compression compression = tsp_compression_of(head);
  if (compression == TSP_UNCOMPRESSED) {
    TSP_TRY(tsp_utf16_stream_new(memory, &source->inner->stream, &source->unwrapper, err));
  } else {
    source->inflater = tsp_inflater_new(memory, compression, &source->inner->stream);
    source->unwrapper = tsp_inflater_stream(source->inflater);
  }
  return pass_on(source, head, err);
}

static tsp_status identify(tsp_source *source, tsp_error *err) {
  const tsp_import *import = source->import;
  tsp_str head = tsp_skip_atrace_preamble(tsp_buffer_str(&source->head));
  if (tsp_compression_of(head) != TSP_UNCOMPRESSED || tsp_is_utf16(head))
    return unwrap(source, head, err);
  const tsp_format *const *format = tsp_formats;
  while (*format && !(*format)->detect(head)) format++;
  if (!*format) return refuse(source, err);
  source->format = *format;
  tsp_metadata_text(&import->trackers->metadata, TSP_METADATA_SINGLE, TSP_STR("trace_type"),
                    tsp_str_of(source->format->name));
  if (source->layer > 0) {
    tsp_import *unwrapped = TSP_NEW(import->memory, tsp_import);
    *unwrapped = *import;
    unwrapped->path = NULL;
    import = unwrapped;
  }
  source->importer = source->format->open(import);
  source->pipeline = tsp_pipeline_new(import, source->format, source->importer);
  return pass_on(source, head, err);
}

static bool is_identified(const tsp_source *source) {
  return source->unwrapper || source->pipeline;
}

static tsp_status write_bytes(tsp_stream *stream, tsp_str bytes, tsp_error *err) {
  tsp_source *source = TSP_CONTAINER_OF(stream, tsp_source, stream);
  if (atomic_load(source->cancelled)) return tsp_fail(err, TSP_CANCELLED, "the load was cancelled");
  source->size += bytes.size;
  if (!is_identified(source)) {
    size_t part = TSP_MIN(bytes.size, TSP_DETECT_BYTES - source->head.size);
    tsp_buffer_reserve(&source->head, part + TSP_CHUNK_PADDING);
    tsp_buffer_append(&source->head, (tsp_str){bytes.data, part});
    if (source->head.size < TSP_DETECT_BYTES) return TSP_OK;
    bytes = tsp_str_skip(bytes, part);
    TSP_TRY(identify(source, err));
  }
  return pass_on(source, bytes, err);
}

tsp_source *tsp_source_new(const tsp_import *import, const atomic_bool *cancelled) {
  tsp_source *source = TSP_NEW(import->memory, tsp_source);
  *source = (tsp_source){{write_bytes}, import, cancelled, .head.memory = import->memory};
  return source;
}

tsp_stream *tsp_source_stream(tsp_source *source) {
  return &source->stream;
}

tsp_status tsp_source_end(tsp_source *source, tsp_error *err) {
  tsp_stats *stats = &source->import->trackers->draft.scribe.stats;
  const char *fault = NULL;
  uint64_t fault_offset = 0;
  for (; source->head.size > 0; source = source->inner) {
    if (!is_identified(source)) TSP_TRY(identify(source, err));
    if (source->pipeline) {
      TSP_TRY(tsp_pipeline_finish(source->pipeline, err));
      if (fault) tsp_stats_at_byte(stats, &tsp_stat_input_truncated, fault_offset);
      return TSP_OK;
    }
    if (!fault && source->inflater) fault = tsp_inflater_fault(source->inflater, &fault_offset);
  }
  return fault ? tsp_fail(err, TSP_BAD_INPUT, "cannot decompress the input: %s", fault) : TSP_OK;
}

/* For a trace that states no uuid: the FNV-1a hash of its start, which is what Perfetto shows. */
static void make_up_uuid(tsp_trackers *trackers, tsp_str head) {
  uint64_t hash = 0xcbf29ce484222325U;
  for (size_t i = 0; i < TSP_MIN(head.size, UUID_HASHED_BYTES); i++)
    hash = (hash ^ (uint8_t)head.data[i]) * 0x100000001b3U;
  tsp_buffer uuid = {.memory = trackers->draft.memory};
  tsp_buffer_printf(&uuid, "00000000-0000-0000-%04" PRIx64 "-%012" PRIx64, hash >> 48,
                    hash << 16 >> 16);
  tsp_metadata_text(&trackers->metadata, TSP_METADATA_SINGLE, TSP_STR("trace_uuid"),
                    tsp_buffer_str(&uuid));
}

void tsp_source_finish(tsp_source *source) {
  tsp_trackers *trackers = source->import->trackers;
  const tsp_source *content = source;
  while (content->inner) content = content->inner;
  if (!content->format) return;
  if (content->format->finish) content->format->finish(content->importer);
  if (!tsp_metadata_has(&trackers->metadata, TSP_STR("trace_uuid")))
    make_up_uuid(trackers, tsp_buffer_str(&source->head));
  tsp_metadata_integer(&trackers->metadata, TSP_METADATA_SINGLE, TSP_STR("trace_size_bytes"),
                       (int64_t)content->size);
}
