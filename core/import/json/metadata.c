#include "core/import/json/metadata.h"

/* The table has integers and text only: a fraction is shown as text, and a container as its JSON.
 */
static void add_value(tsp_metadata *metadata, tsp_str name, const tsp_json_value *value) {
  tsp_interner *strings = &metadata->draft->scribe.strings;
  int64_t integer = 0;
  if (value->type == TSP_JSON_BOOL) {
    tsp_metadata_integer(metadata, TSP_METADATA_SINGLE, name, value->truth);
  } else if (value->type == TSP_JSON_NUMBER) {
    double real = tsp_json_real(value->number, value->text);
    if (real == trunc(real) && tsp_json_scale(&value->number, 0, &integer))
      tsp_metadata_integer(metadata, TSP_METADATA_SINGLE, name, integer);
    else
      tsp_metadata_text(metadata, TSP_METADATA_SINGLE, name,
                        tsp_interned_text(strings, tsp_intern_printf(strings, "%g", real)));
  } else if (value->type != TSP_JSON_NULL) {
    tsp_metadata_text(metadata, TSP_METADATA_SINGLE, name, value->text);
  }
}

void tsp_json_add_metadata(tsp_trackers *trackers, tsp_json_scanner *scanner, tsp_str object) {
  tsp_metadata *metadata = &trackers->metadata;
  tsp_interner *strings = &metadata->draft->scribe.strings;
  scanner->end = object.data + object.size;
  tsp_json_member member;
  for (const char *at = object.data; tsp_json_next_member(scanner, &at, &member);) {
    tsp_strid name = tsp_intern_printf(strings, "json_metadata.%.*s", TSP_STR_ARGS(member.key));
    add_value(metadata, tsp_interned_text(strings, name), &member.value);
    /* Chrome gives the same name on Android. */
    if (tsp_str_is(member.key, "clock-domain") &&
        tsp_str_is(member.value.text, "LINUX_CLOCK_MONOTONIC"))
      trackers->origin->base = TSP_TIME_MONOTONIC;
  }
}
