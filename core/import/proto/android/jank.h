/* jank.h: puts SurfaceFlinger's reasons for a late frame, a set of bits, into words. */
#pragma once

#include "core/base/buffer.h"

/* Appends the names of the reasons, with commas between. */
void tsp_jank_describe(uint32_t reasons, tsp_buffer *out);

/* Whose fault the jank is, for a frame of the display and for a frame of an app. */
const char *tsp_display_jank_tag(uint32_t reasons);
const char *tsp_surface_jank_tag(uint32_t reasons, bool dropped);
