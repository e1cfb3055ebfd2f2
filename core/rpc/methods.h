/* methods.h: answers one request. A method that goes wrong tells the client so; these calls fail
 * only when the client cannot be answered. */
#pragma once

#include "core/rpc/client.h"

tsp_status tsp_answer(tsp_client *client, const Tsp__Pb__Rpc *request, tsp_error *err);

/* For a request that is only its method's argument, with no envelope. */
tsp_status tsp_answer_bare(tsp_client *client, Tsp__Pb__Method method, tsp_str argument,
                           tsp_error *err);
