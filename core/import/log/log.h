/* log.h: the formats of text logs. See docs/formats/logs.md. */
#pragma once

#include "core/import/format.h"

extern const tsp_format tsp_dmesg_format, tsp_cloud_init_format, tsp_waagent_format,
    tsp_logcat_format;
