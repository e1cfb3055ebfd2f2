/* layout.h: the names and types of an event's fields, by which its message becomes args.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: a layout never changes once made. */
#pragma once

#include "core/import/proto/wire.h"
#include "core/track/draft.h"

typedef enum tsp_ftrace_type {
  TSP_FTRACE_UNUSED,
  TSP_FTRACE_UNSIGNED,
  TSP_FTRACE_SIGNED,
  TSP_FTRACE_ZIGZAG,
  TSP_FTRACE_REAL,
  TSP_FTRACE_TEXT,
  TSP_FTRACE_SYMBOL,
  TSP_FTRACE_LIST,
} tsp_ftrace_type;

typedef struct tsp_ftrace_layout {
  tsp_strid name; /* 0 for an event that is not known. */
  bool is_handled, has_symbols, has_list;
  struct tsp_ftrace_field {
    tsp_strid name;
    tsp_ftrace_type type;
  } fields[TSP_MESSAGE_FIELDS]; /* By number. */
} tsp_ftrace_layout;

/* The symbols that one bundle uses: the map leads from an interned id and `scope` to a string. */
typedef struct tsp_ftrace_symbols {
  const tsp_map *map;
  uint64_t scope;
} tsp_ftrace_symbols;

/* Each fills a zeroed layout: from the catalog, or from a DescriptorProto in the trace. */
void tsp_ftrace_layout_find(tsp_ftrace_layout *layout, uint32_t number, tsp_interner *strings);
void tsp_ftrace_layout_read(tsp_ftrace_layout *layout, tsp_str descriptor, tsp_interner *strings);

static inline tsp_ftrace_type tsp_ftrace_type_of(const tsp_ftrace_layout *layout, uint32_t number) {
  return number < TSP_MESSAGE_FIELDS ? layout->fields[number].type : TSP_FTRACE_UNUSED;
}

/* Adds a message's fields to `args`. False if it is damaged or has any that the layout lacks. As in
 * Perfetto's `ftrace_event`, only the last of a list stays. */
bool tsp_ftrace_add_args(const tsp_ftrace_layout *layout, tsp_str message,
                         tsp_ftrace_symbols symbols, tsp_arg_writer *args);

/* Adds each element of the message's list, as name[0] and so on. */
void tsp_ftrace_add_list(const tsp_ftrace_layout *layout, tsp_str message, tsp_arg_writer *args);
