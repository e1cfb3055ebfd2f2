/* json.h: Chrome's JSON trace event format. docs/formats/json.md says what is imported.
 *
 *   scan, number   JSON values
 *   document       the structure around the events; recovery from damage
 *   fields, args   the members of one event
 *   decoder        those members, checked and packed as event.h describes
 *   handler        sorted events into rows
 */
#pragma once

#include "core/import/format.h"

extern const tsp_format tsp_json_format;
