/* arguments.h: what the two methods that run SQL are given. */
#pragma once

#include "core/sql/parameters.h"
#include "protos/rpc.pb-c.h"

/* Borrowed from the request. */
typedef struct tsp_query_arguments {
  ProtobufCBinaryData sql;
  size_t start_offset;
  uint64_t id;
  Tsp__Pb__Parameter **parameters;
  size_t parameter_count;
} tsp_query_arguments;

/* The values are borrowed from the request too. After a failure there is nothing to release. */
tsp_status tsp_parameters_read(const tsp_query_arguments *arguments, tsp_parameters *out,
                               tsp_error *err);
void tsp_parameters_release(tsp_parameters *parameters);
