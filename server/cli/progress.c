#include "server/cli/progress.h"

#include <uv.h>

#include "server/cli/terminal.h"

enum { LINE_WIDTH = 50, REDRAW_NS = 100 * 1000 * 1000 };

/* There is one standard error, so one line. The times are 0 while no load is running. */
static _Atomic uint64_t started_ns, drawn_ns;

/* Leaves the cursor at the start, where the next message overwrites the line. */
static void draw(const char *text) {
  (void)fprintf(stderr, "\r%-*s\r", LINE_WIDTH, text);
}

static double megabytes(uint64_t bytes) {
  return (double)bytes / 1e6;
}

static void on_progress(void *context, const tsp_load_progress *progress) {
  (void)context;
  uint64_t now = uv_hrtime();
  if (!started_ns) started_ns = now;
  if (drawn_ns && now - drawn_ns < REDRAW_NS) return;
  drawn_ns = now;

  char text[2 * LINE_WIDTH];
  if (progress->share_in_tables > 0)
    (void)snprintf(text, sizeof text, "Building tables: %.0f%%", 100 * progress->share_in_tables);
  else if (progress->bytes_total)
    (void)snprintf(text, sizeof text, "Loading: %.1f of %.1f MB", megabytes(progress->bytes_read),
                   megabytes(progress->bytes_total));
  else
    (void)snprintf(text, sizeof text, "Loading: %.1f MB", megabytes(progress->bytes_read));
  draw(text);
}

void tsp_progress_erase(void) {
  if (atomic_exchange(&drawn_ns, 0)) draw("");
}

static void on_loaded(void *context, const tsp_trace *trace) {
  (void)context;
  tsp_progress_erase();
  uint64_t start = atomic_exchange(&started_ns, 0);
  if (start)
    (void)fprintf(stderr, "Loaded %.2f MB in %.2f s\n", megabytes(trace->input_bytes),
                  (double)(uv_hrtime() - start) / 1e9);
  if (trace->problems) tsp_say("", trace->problems);
}

void tsp_progress_watch(tsp_serve_options *options) {
  options->on_loaded = on_loaded;
  if (!tsp_is_terminal(stderr)) return;
  options->load.on_progress = on_progress;
  if (options->traces.count) started_ns = uv_hrtime();
}
