#include "core/symbols/advice.h"

#include "core/base/system.h"

enum { MOST_PATH_BYTES = 512 };

/* A path from a trace must not be able to add lines. */
static void append_path(tsp_buffer *out, const char *path) {
  for (size_t i = 0; path[i] && i < MOST_PATH_BYTES; i++)
    tsp_buffer_byte(out, (uint8_t)path[i] < ' ' ? '?' : (uint8_t)path[i]);
}

void tsp_advice_start(tsp_buffer *out, const char *path, size_t unnamed) {
  tsp_buffer_printf(out, "No names for %zu frame%s in ", unnamed, unnamed == 1 ? "" : "s");
  append_path(out, path);
  tsp_buffer_printf(out, ": ");
}

static void append_reason(tsp_buffer *out, const tsp_binary *binary) {
  if (binary->refused) {
    append_path(out, binary->refused);
    tsp_buffer_printf(out, " %s", binary->refusal);
  } else if (binary->code) {
    tsp_buffer_printf(out, "it is stripped");
  } else if (binary->debug) {
    tsp_buffer_printf(out, "only its debug file was found");
  } else if (binary->search->is_upload && !*binary->build_id) {
    tsp_buffer_printf(out, "the upload gives no build id for it");
  } else if (binary->search->is_foreign && !*binary->build_id && !*binary->search->sysroot) {
    tsp_buffer_printf(out, "recorded on another system, with no build id");
  } else {
    tsp_buffer_printf(out, "not found");
  }
  if (*binary->build_id) tsp_buffer_printf(out, " (wanted build id %s)", binary->build_id);
}

void tsp_advise_on_binary(tsp_buffer *out, const tsp_binary *binary, size_t unnamed) {
  /* What remains of a file with all its symbols is padding and stubs. */
  if (binary->code && (binary->has_symbol_table || !binary->code_is_file)) return;
  tsp_advice_start(out, binary->path, unnamed);
  if (!tsp_has_elfutils) {
    tsp_buffer_printf(
        out, "this build lacks elfutils (libdw), which reads ELF files: " TSP_SEE_REMOTE "\n");
    return;
  }
  append_reason(out, binary);
  tsp_buffer_printf(out, "; try %s",
                    binary->code ? "--debugPaths" : "--sysroot, --appPath or --extraLibPaths");
  if (!binary->search->options->debuginfod) {
    if (binary->code) tsp_buffer_printf(out, " or --debuginfod");
  } else if (tsp_debuginfod_obstacle()) {
    tsp_buffer_printf(out, " (%s)", tsp_debuginfod_obstacle());
  }
  tsp_buffer_byte(out, '\n');
}
