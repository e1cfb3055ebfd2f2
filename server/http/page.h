/* page.h: the browser UI, which clients/web/web.mk compiles in as one HTML file. */
#pragma once

#include "core/base/str.h"

typedef struct tsp_page {
  const char *policy; /* Its Content-Security-Policy. NULL in a build without the page. */
  tsp_str plain, gzip;
} tsp_page;

extern const tsp_page tsp_web_page;
