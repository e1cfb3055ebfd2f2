/* quantities.h: numbers in flags. `what` names the flag in the message. */
#pragma once

#include <stdint.h>

#include "core/base/status.h"

tsp_status tsp_parse_count(const char *what, const char *text, unsigned max, unsigned *out,
                           tsp_error *err);

/* Such as -1.5s, 20ms or 1h30m, exactly. Only 0 needs no unit. */
tsp_status tsp_parse_duration(const char *what, const char *text, int64_t *ns, tsp_error *err);

/* Such as 4096, 512M or 1.5GiB. All the units are powers of 1,024. */
tsp_status tsp_parse_size(const char *what, const char *text, uint64_t *bytes, tsp_error *err);
