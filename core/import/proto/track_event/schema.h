/* schema.h: the message and enum types by which typed fields are decoded.
 *
 * It starts with the types of TrackEvent's own fields, and grows by FileDescriptorSets. A type
 * exists from its first mention, so sets may come in any order. The first definition of a field or
 * an enum value holds.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: one at a time. */
#pragma once

#include "core/base/map.h"
#include "core/store/interner.h"

enum { TSP_MOST_TYPE_NESTING = 32, TSP_LONGEST_TYPE_NAME = 1024 };

/* Numbered as in FieldDescriptorProto. */
typedef enum tsp_field_type {
  TSP_TYPE_DOUBLE = 1,
  TSP_TYPE_FLOAT,
  TSP_TYPE_INT64,
  TSP_TYPE_UINT64,
  TSP_TYPE_INT32,
  TSP_TYPE_FIXED64,
  TSP_TYPE_FIXED32,
  TSP_TYPE_BOOL,
  TSP_TYPE_STRING,
  TSP_TYPE_GROUP,
  TSP_TYPE_MESSAGE,
  TSP_TYPE_BYTES,
  TSP_TYPE_UINT32,
  TSP_TYPE_ENUM,
  TSP_TYPE_SFIXED32,
  TSP_TYPE_SFIXED64,
  TSP_TYPE_SINT32,
  TSP_TYPE_SINT64,
} tsp_field_type;

/* A type is known by the string id of its full name, such as ".perfetto.protos.TrackEvent". */
typedef tsp_strid tsp_type_id;

typedef struct tsp_field_def {
  tsp_strid name;
  tsp_field_type type;
  tsp_type_id target; /* Of a message or an enum. */
  tsp_type_id flags;  /* Optional: the enum that names the bits of an integer. */
  bool repeated, is_pid, is_tid;
} tsp_field_def;

typedef struct tsp_event_schema {
  tsp_memory *memory;
  tsp_type_id track_event, annotation;
  tsp_map kinds;  /* From a type that is defined to TSP_TYPE_MESSAGE or TSP_TYPE_ENUM. */
  tsp_map fields; /* From a type and a number to a tsp_field_def. */
  tsp_map values; /* From a type and a number to a string id. */
} tsp_event_schema;

void tsp_schema_init(tsp_event_schema *schema, tsp_memory *memory, tsp_interner *strings);

/* False if a part of the set is damaged or past a limit. The other parts are added. */
bool tsp_schema_add_set(tsp_event_schema *schema, tsp_interner *strings, tsp_str set);

void tsp_schema_add_field(tsp_event_schema *schema, tsp_type_id owner, uint32_t number,
                          tsp_field_def field);
void tsp_schema_add_value(tsp_event_schema *schema, tsp_type_id owner, int32_t number,
                          tsp_strid name);

/* 0 for a type that is not defined. */
static inline tsp_field_type tsp_schema_kind(const tsp_event_schema *schema, tsp_type_id type) {
  return (tsp_field_type)tsp_map_get(&schema->kinds, type, 0);
}

static inline const tsp_field_def *tsp_schema_field(const tsp_event_schema *schema,
                                                    tsp_type_id owner, uint32_t number) {
  return tsp_map_get_pointer(&schema->fields, owner, number);
}

static inline tsp_strid tsp_schema_value(const tsp_event_schema *schema, tsp_type_id owner,
                                         int32_t number) {
  return (tsp_strid)tsp_map_get(&schema->values, owner, (uint32_t)number);
}
