#include "core/load/source.h"

#include <inttypes.h>

#include "core/import/registry.h"
#include "core/input/archive.h"
#include "core/input/file.h"
#include "core/input/inflater.h"
#include "core/input/utf16.h"
#include "core/load/pipeline.h"

enum { MOST_COMPRESSION_LAYERS = 4, SHOWN_BYTES = 16, UUID_HASHED_BYTES = 4096 };

struct tsp_source {
  tsp_stream stream;
  const tsp_import *import;
  tsp_workspace *workspace;
  unsigned layer;
  uint64_t size;
  tsp_buffer head; /* Until it is known which of the three below takes the bytes. */

  tsp_stream *unwrapper;  /* Leads to `inner`. */
  tsp_inflater *inflater; /* If that is what it is. */
  tsp_source *inner;

  const char *archive;
  tsp_file_writer *archive_copy;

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
  /* Among other inputs it gets one line, so the formats are not listed. */
  if (!source->import->trackers)
    return tsp_fail(err, TSP_BAD_INPUT, "its format is not known: it starts with \"%.*s\"",
                    TSP_STR_ARGS(tsp_buffer_str(&text)));
  tsp_buffer_printf(&text, "\", and is none of:");
  for (const tsp_format *const *format = tsp_formats; *format; format++)
    tsp_buffer_printf(&text, "%s %s", format == tsp_formats ? "" : ",", (*format)->title);
  /* Perfetto's web UI looks for the words and the code at the start. */
  return tsp_fail(err, TSP_BAD_INPUT,
                  "Unknown trace type provided (ERR:fmt): the input starts with \"%s", text.data);
}

static tsp_status pass_on(tsp_source *source, tsp_str bytes, tsp_error *err) {
  if (source->stream.is_sated) return TSP_OK;
  if (source->pipeline) {
    source->stream.is_sated = source->import->is_probe && source->size > TSP_PROBE_BYTES;
    return tsp_pipeline_write(source->pipeline, bytes, err);
  }
  tsp_stream *next = source->inner ? source->unwrapper : &source->archive_copy->stream;
  TSP_TRY(next->write(next, bytes, err));
  source->stream.is_sated = source->inner && source->inner->stream.is_sated;
  return TSP_OK;
}

/* For an input that is compressed, or else in UTF-16. */
static tsp_status unwrap(tsp_source *source, tsp_str head, tsp_error *err) {
  tsp_memory *memory = source->import->memory;
  if (source->layer == MOST_COMPRESSION_LAYERS)
    return tsp_fail(err, TSP_BAD_INPUT, "the input is compressed more than %d times over",
                    MOST_COMPRESSION_LAYERS);
  tsp_import *unwrapped = TSP_NEW(memory, tsp_import);
  *unwrapped = *source->import;
  unwrapped->path = NULL;
  source->inner = tsp_source_new(unwrapped, source->workspace);
  source->inner->layer = source->layer + 1;
  tsp_compression compression = tsp_compression_of(head);
  if (compression != TSP_UNCOMPRESSED) {
    source->inflater = tsp_inflater_new(memory, compression, &source->inner->stream);
    source->unwrapper = tsp_inflater_stream(source->inflater);
    return TSP_OK;
  }
  source->unwrapper = tsp_utf16_stream_new(memory, &source->inner->stream);
  return TSP_OK;
}

/* An archive is read from a file, since a zip has its index at the end. */
static tsp_status keep_archive(tsp_source *source, tsp_error *err) {
  source->archive = source->import->path;
  source->stream.is_sated = source->archive != NULL;
  if (source->archive) return TSP_OK;
  TSP_TRY(tsp_workspace_path(source->workspace, &source->archive, err));
  return tsp_file_create(source->import->memory, source->archive, &source->archive_copy, err);
}

static void open_format(tsp_source *source, const tsp_format *format) {
  const tsp_import *import = source->import;
  source->format = format;
  source->stream.is_sated = !import->trackers;
  if (!import->trackers) return;
  tsp_metadata_text(&import->trackers->metadata, TSP_METADATA_SINGLE, TSP_STR("trace_type"),
                    tsp_str_of(format->name));
  source->importer = format->open(import);
  if (!format->read_folder) source->pipeline = tsp_pipeline_new(import, format, source->importer);
}

static tsp_status identify(tsp_source *source, tsp_error *err) {
  tsp_str head = tsp_buffer_str(&source->head);
  if (tsp_is_archive(head)) {
    TSP_TRY(keep_archive(source, err));
    return pass_on(source, head, err);
  }
  head = tsp_skip_atrace_preamble(head);
  if (tsp_compression_of(head) != TSP_UNCOMPRESSED || tsp_is_utf16(head)) {
    TSP_TRY(unwrap(source, head, err));
    return pass_on(source, head, err);
  }
  const tsp_format *const *format = tsp_formats;
  while (*format && !((*format)->detect && (*format)->detect(head))) format++;
  if (!*format) return refuse(source, err);
  open_format(source, *format);
  return pass_on(source, head, err);
}

static bool is_identified(const tsp_source *source) {
  return source->unwrapper || source->archive || source->format;
}

static tsp_status write_bytes(tsp_stream *stream, tsp_str bytes, tsp_error *err) {
  tsp_source *source = TSP_CONTAINER_OF(stream, tsp_source, stream);
  const tsp_import *import = source->import;
  bool is_loading = import->trackers && !import->is_probe;
  TSP_TRY(import->progress->note(import->progress,
                                 is_loading && source->layer == 0 ? bytes.size : 0, err));
  if (source->layer > 0) {
    TSP_TRY(tsp_workspace_allows(source->workspace, bytes.size, err));
    if (is_loading || source->archive) source->workspace->expanded_bytes += bytes.size;
  }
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

tsp_source *tsp_source_new(const tsp_import *import, tsp_workspace *workspace) {
  tsp_source *source = TSP_NEW(import->memory, tsp_source);
  *source = (tsp_source){{.write = write_bytes}, import, workspace, .head.memory = import->memory};
  return source;
}

tsp_stream *tsp_source_stream(tsp_source *source) {
  return &source->stream;
}

tsp_status tsp_source_read_folder(tsp_source *source, const tsp_format *format, tsp_error *err) {
  open_format(source, format);
  return format->read_folder(source->importer, err);
}

tsp_status tsp_source_end(tsp_source *source, tsp_content *out, tsp_error *err) {
  const char *fault = NULL;
  uint64_t fault_offset = 0;
  for (;; source = source->inner) {
    if (!is_identified(source) && source->head.size > 0) TSP_TRY(identify(source, err));
    if (!source->inner) break;
    if (!fault && source->inflater) fault = tsp_inflater_fault(source->inflater, &fault_offset);
  }
  *out = (tsp_content){source->format, source->archive, source->size};
  if (source->archive_copy) tsp_file_close(source->archive_copy);
  if (fault && !is_identified(source))
    return tsp_fail(err, TSP_BAD_INPUT, "cannot decompress the input: %s", fault);
  if (!source->pipeline) return TSP_OK;
  TSP_TRY(tsp_pipeline_finish(source->pipeline, err));
  if (fault)
    tsp_stats_at_byte(&source->import->trackers->draft.scribe.stats, &tsp_stat_input_truncated,
                      fault_offset);
  return TSP_OK;
}

void tsp_source_stop(tsp_source *source) {
  while (source->inner) source = source->inner;
  if (source->pipeline) tsp_pipeline_stop(source->pipeline);
  source->format = NULL;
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
  if (content->size)
    tsp_metadata_integer(&trackers->metadata, TSP_METADATA_SINGLE, TSP_STR("trace_size_bytes"),
                         (int64_t)content->size);
}
