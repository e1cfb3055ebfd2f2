/* ftrace_text.h: the text that ftrace, atrace and `trace-cmd report` print, and systrace's HTML
 * pages. docs/formats/ftrace-text.md describes them. */
#pragma once

#include "core/import/format.h"

extern const tsp_format tsp_ftrace_text_format;
