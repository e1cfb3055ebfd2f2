#include "core/import/proto/android/jank.h"

enum {
  NO_JANK = 1 << 0,
  SCHEDULING = 1 << 1,
  PREDICTION = 1 << 2,
  DISPLAY_HAL = 1 << 3,
  CPU_DEADLINE = 1 << 4,
  GPU_DEADLINE = 1 << 5,
  APP_DEADLINE = 1 << 6,
  BUFFER_STUFFING = 1 << 7,
  UNKNOWN = 1 << 8,
  COMPOSITOR_STUFFING = 1 << 9,
  DROPPED = 1 << 10,
  NOT_ANIMATING = 1 << 11,
  APP_JITTER = 1 << 12,
  DISPLAY_OFF = 1 << 13,
  MODE_CHANGE = 1 << 14,
  POWER_MODE_CHANGE = 1 << 15,

  FAULTS_OF_DISPLAY = SCHEDULING | PREDICTION | DISPLAY_HAL | CPU_DEADLINE | GPU_DEADLINE,
  FAULTS_OF_APP = APP_DEADLINE | APP_JITTER | UNKNOWN,
};

/* In the order in which they are listed. */
static const struct {
  uint32_t bit;
  const char *name;
} names[] = {
    {SCHEDULING, "SurfaceFlinger Scheduling"},
    {PREDICTION, "Prediction Error"},
    {DISPLAY_HAL, "Display HAL"},
    {CPU_DEADLINE, "SurfaceFlinger CPU Deadline Missed"},
    {GPU_DEADLINE, "SurfaceFlinger GPU Deadline Missed"},
    {APP_DEADLINE, "App Deadline Missed"},
    {APP_JITTER, "App Resynced Jitter"},
    {BUFFER_STUFFING, "Buffer Stuffing"},
    {UNKNOWN, "Unknown Jank"},
    {COMPOSITOR_STUFFING, "SurfaceFlinger Stuffing"},
    {DROPPED, "Dropped Frame"},
    {NOT_ANIMATING, "Non Animating"},
    {DISPLAY_OFF, "Display not ON"},
    {MODE_CHANGE, "ModeChange in progress"},
    {POWER_MODE_CHANGE, "PowerModeChange in progress"},
};

void tsp_jank_describe(uint32_t reasons, tsp_buffer *out) {
  size_t start = out->size;
  if (reasons <= NO_JANK) tsp_buffer_append(out, tsp_str_of(reasons ? "None" : "Unspecified"));
  for (size_t i = 0; i < TSP_COUNT_OF(names); i++) {
    if (!(reasons & names[i].bit)) continue;
    if (out->size > start) tsp_buffer_append(out, TSP_STR(", "));
    tsp_buffer_append(out, tsp_str_of(names[i].name));
  }
}

/* The tag of a frame that nobody made late. */
static const char *blameless_tag(uint32_t reasons, bool dropped) {
  if (!reasons) return "Unspecified";
  if (reasons == COMPOSITOR_STUFFING) return "SurfaceFlinger Stuffing";
  if (dropped) return "Dropped Frame";
  bool unseen = reasons == NOT_ANIMATING || reasons == DISPLAY_OFF || reasons == POWER_MODE_CHANGE;
  return unseen ? "Non-perceivable Jank" : "No Jank";
}

const char *tsp_display_jank_tag(uint32_t reasons) {
  return reasons & FAULTS_OF_DISPLAY ? "Self Jank" : blameless_tag(reasons, reasons == DROPPED);
}

const char *tsp_surface_jank_tag(uint32_t reasons, bool dropped) {
  if (reasons & FAULTS_OF_APP) return "Self Jank";
  if (reasons & FAULTS_OF_DISPLAY) return "Other Jank";
  return reasons == BUFFER_STUFFING ? "Buffer Stuffing" : blameless_tag(reasons, dropped);
}
