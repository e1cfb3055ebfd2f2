/* requests.c: the targets for what a client sends: SQL, and frames of the RPC protocol. */
#include <stdlib.h>

#include "core/rpc/connection.h"
#include "tests/fuzz/targets/harness.h"

enum { MOST_CHECKS = 20, MOST_REPLY_BYTES = 1 << 20, MOST_STREAMED_BYTES = 32 << 10 };
enum { WITHOUT_DIRECT_PATH = 7 };
enum { BYTE_BY_BYTE = 4, AS_EXCHANGE, AS_BARE_QUERY, AS_BARE_APPEND };

void tsp_fuzz_sql(tsp_fuzz_input input) {
  tsp_fuzz_limit_values();
  tsp_script_is_complete(input.bytes);
  tsp_session_options options = {.no_direct = input.way == WITHOUT_DIRECT_PATH};
  tsp_fuzz_run_script(tsp_fuzz_sample_trace(input.folder), &options, input.bytes);
}

/* The tables that the seeds from tests/direct/query_maker.py name, with awkward values. */
static const char tables[] =
    "CREATE PERFETTO TABLE few AS"
    "  WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT 12)"
    "  SELECT i AS id, i / 2 AS ts, nullif(i * 5 % 7 - 2, 3) AS k, i % 3 AS small,"
    "    (i % 4 - 1) * 4611686018427387903 AS big, 1e300 / (i % 5 - 1) AS r,"
    "    nullif(substr('aAb%é', i % 6, i % 3), 'b') AS s FROM n;"
    "CREATE PERFETTO TABLE facts AS SELECT * FROM few UNION ALL SELECT * FROM few;"
    "CREATE PERFETTO TABLE none AS SELECT * FROM few LIMIT 0;"
    "CREATE PERFETTO TABLE sparse AS SELECT * FROM few WHERE id % 3;"
    "CREATE PERFETTO TABLE words AS SELECT * FROM few GROUP BY s;"
    "CREATE VIEW joined AS SELECT few.* FROM few JOIN sparse ON sparse.id = few.k;"
    "CREATE VIEW grouped AS SELECT k AS id, max(ts) AS ts, count(*) AS k, sum(small) AS small,"
    "  min(big) AS big, avg(r) AS r, max(s) AS s FROM facts GROUP BY k;"
    "CREATE VIEW ordered AS SELECT * FROM facts ORDER BY s;"
    "CREATE VIEW events AS SELECT id, ts, dur AS k, depth AS small, name AS s,"
    "  extract_arg(arg_set_id, 'args.n') AS big, extract_arg(arg_set_id, 'args.r') AS r FROM slice";

/* One query, for the direct path and the functions. It defines next to nothing, so all share a
 * session, which takes far longer to open than they take to run. */
void tsp_fuzz_query(tsp_fuzz_input input) {
  static tsp_session *session;
  if (!session) {
    tsp_error err;
    tsp_fuzz_limit_values();
    tsp_trace *trace = tsp_fuzz_sample_trace(input.folder);
    if (tsp_session_new(trace, &(tsp_session_options){0}, &session, &err) != TSP_OK) abort();
    for (size_t at = 0; tsp_script_has_statement(tsp_str_of(tables), at);)
      if (!tsp_fuzz_run_statement(session, tsp_str_of(tables), &at)) abort();
  }
  if (tsp_str_starts_with(input.bytes, TSP_STR("SELECT ")) ||
      tsp_str_starts_with(input.bytes, TSP_STR("WITH ")))
    tsp_fuzz_run_statement(session, input.bytes, &(size_t){0});
}

static bool has_left(void *checks) {
  return ++*(unsigned *)checks > MOST_CHECKS;
}

static void converse(tsp_rpc_connection *connection, tsp_fuzz_input input) {
  /* Nothing is read until all is written, and a long stream would wait for its reader. */
  if (input.way >= AS_EXCHANGE || input.bytes.size > MOST_STREAMED_BYTES) {
    Tsp__Pb__Method bare = TSP__PB__METHOD__UNSPECIFIED;
    if (input.way == AS_BARE_QUERY) bare = TSP__PB__METHOD__QUERY;
    if (input.way == AS_BARE_APPEND) bare = TSP__PB__METHOD__APPEND;
    tsp_rpc_connection_begin_exchange(connection, bare, "", NULL);
  }
  size_t step = input.way == BYTE_BY_BYTE ? 1 : input.bytes.size;
  for (size_t at = 0; at < input.bytes.size; at += step)
    if (!tsp_rpc_connection_write(connection, (tsp_str){input.bytes.data + at, step})) break;
  tsp_rpc_connection_end(connection);
  tsp_str reply;
  for (size_t total = 0; total < MOST_REPLY_BYTES; total += reply.size) {
    if (tsp_rpc_connection_read(connection, &reply) != TSP_READ_BYTES) break;
    tsp_fuzz_touch(reply);
  }
}

void tsp_fuzz_rpc(tsp_fuzz_input input) {
  tsp_fuzz_limit_values();
  tsp_error err;
  tsp_service *service = NULL;
  tsp_rpc_connection *connection = NULL;
  unsigned checks = 0;
  tsp_service_options shared = {.engine.load = {.threads = 1, .max_expanded_bytes = 1 << 20}};
  tsp_rpc_connection_options own = {
      .has_left = has_left, .context = &checks, .survives_bad_order = input.way % 2};
  if (tsp_service_new(&shared, &service, &err) != TSP_OK ||
      tsp_engine_load(service->engine, &err) != TSP_OK ||
      tsp_rpc_connection_new(service, &own, &connection, &err) != TSP_OK)
    abort();
  converse(connection, input);
  tsp_rpc_connection_free(connection);
  tsp_service_free(service);
}
