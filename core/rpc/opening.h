/* opening.h: the methods that list captures, open one, and tell how its load is going. They fail
 * only when the client cannot be answered. */
#pragma once

#include "core/rpc/client.h"

/* `args` may be NULL. */
tsp_status tsp_answer_list(tsp_client *client, const Tsp__Pb__ListCapturesArgs *args,
                           tsp_error *err);
tsp_status tsp_answer_open(tsp_client *client, const Tsp__Pb__OpenArgs *args, tsp_error *err);
tsp_status tsp_answer_progress(tsp_client *client, tsp_error *err);
