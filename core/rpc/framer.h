/* framer.h: cuts one connection's byte stream into requests, checks their order, and has them
 * answered. Each frame is 0x0A, a varint length and an Rpc message. */
#pragma once

#include "core/rpc/client.h"

/* Start one as `{.partial.memory = memory}`. */
typedef struct tsp_framer {
  tsp_buffer partial; /* The start of a frame whose end has not come. */
  int64_t last_seq;
} tsp_framer;

/* `bytes` may be cut anywhere. TSP_BAD_INPUT means that the stream cannot go on, and that the
 * client has been sent a `fatal_error` which says why. */
tsp_status tsp_framer_feed(tsp_framer *framer, tsp_client *client, tsp_str bytes, tsp_error *err);
