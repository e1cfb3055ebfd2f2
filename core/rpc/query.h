/* query.h: the two methods that run SQL and stream its rows. Whatever goes wrong with the SQL is
 * told to the client; they fail only when the client cannot be answered. */
#pragma once

#include "core/rpc/client.h"

/* Runs a script, and sends the result of its last statement. */
tsp_status tsp_answer_query(tsp_client *client, const Tsp__Pb__Rpc *request, tsp_error *err);

/* Runs one statement of a script, and says where the next starts. */
tsp_status tsp_answer_statement(tsp_client *client, const Tsp__Pb__Rpc *request, tsp_error *err);
