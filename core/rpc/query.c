/* A sink that feeds the batch encoder, and wraps each batch in a reply. protobuf-c writes the other
 * fields of a result, which come first, and the batch is appended to them as one more field. */
#include "core/rpc/query.h"

#include <inttypes.h>

#include "core/rpc/arguments.h"
#include "core/rpc/wire.h"

enum { LONGEST_ROW_WAIT_MS = 50, BATCH_FIELD = 3, STATEMENT_RESULT_FIELD = 1 };

typedef struct query {
  tsp_sink sink;
  tsp_client *client;
  const tsp_query_arguments *arguments; /* NULL if the request has none that can be read. */
  tsp_str script;
  size_t offset; /* The session moves it past a statement before that begins. */
  bool one_statement;
  uint64_t start_ns, row_count;
  Tsp__Pb__QueryResult__StopReason stop_reason;

  bool sends_rows; /* Of the statement in hand. Those of a script's earlier ones are dropped. */
  bool awaits_output;
  uint64_t oldest_row_ms;

  /* What only the first reply holds. */
  Tsp__Pb__QueryResult header;
  tsp_memory *header_memory;
  bool header_sent;
} query;

static tsp_status open_statement_reply(query *q, size_t result_size, uint8_t **at, tsp_error *err) {
  Tsp__Pb__StatementResult outer = TSP__PB__STATEMENT_RESULT__INIT;
  outer.has_tail_offset = outer.has_statement_executed = !q->header_sent;
  outer.tail_offset = (uint32_t)q->offset;
  outer.statement_executed = q->sends_rows;
  size_t size = tsp__pb__statement_result__get_packed_size(&outer) +
                tsp_field_size(STATEMENT_RESULT_FIELD, result_size);
  TSP_TRY(tsp_client_open_reply(q->client, outer.base.descriptor, size, at, err));
  *at += tsp__pb__statement_result__pack(&outer, *at);
  *at = tsp_field_open(*at, STATEMENT_RESULT_FIELD, result_size);
  return TSP_OK;
}

static tsp_status send_batch(query *q, bool is_last, char *error, tsp_error *err) {
  Tsp__Pb__QueryResult result = TSP__PB__QUERY_RESULT__INIT;
  if (!q->header_sent) result = q->header;
  result.error = error;
  result.stop_reason = q->stop_reason;
  result.has_stop_reason = q->stop_reason != TSP__PB__QUERY_RESULT__STOP_REASON__NOT_STOPPED;
  result.has_elapsed_time_ms = true;
  result.elapsed_time_ms = (double)(uv_hrtime() - q->start_ns) / TSP_NS_PER_MS;

  size_t batch_size = tsp_batch_size(q->client->batch);
  size_t size =
      tsp__pb__query_result__get_packed_size(&result) + tsp_field_size(BATCH_FIELD, batch_size);
  uint8_t *at = NULL;
  TSP_TRY(q->one_statement
              ? open_statement_reply(q, size, &at, err)
              : tsp_client_open_reply(q->client, result.base.descriptor, size, &at, err));
  at += tsp__pb__query_result__pack(&result, at);
  tsp_batch_take(q->client->batch, is_last, tsp_field_open(at, BATCH_FIELD, batch_size));
  tsp_client_post_reply(q->client);
  q->header_sent = true;
  q->oldest_row_ms = tsp_now_ms();
  return TSP_OK;
}

/* What holds the replies is the connection's, so the session's budget is not charged for it. */
static tsp_budget *pause_budget(void) {
  tsp_budget *budget = tsp_thread_budget;
  tsp_thread_budget = NULL;
  return budget;
}

static tsp_status resume_budget(tsp_budget *budget, tsp_status status) {
  tsp_thread_budget = budget;
  return status;
}

static tsp_status send_rows(void *context, tsp_error *err) {
  tsp_budget *budget = pause_budget();
  query *q = context;
  tsr_begin(tsp_client_recorder(q->client), "send batch");
  tsp_status status = send_batch(q, false, NULL, err);
  tsr_end(tsp_client_recorder(q->client));
  return resume_budget(budget, status);
}

static char *copy_text(tsp_memory *memory, tsp_str text) {
  char *copy = tsp_try_alloc(memory, text.size + 1);
  return copy ? memcpy(copy, text.data, text.size) : NULL;
}

static tsp_status keep_header(query *q, const tsp_result_header *header, tsp_error *err) {
  tsp_memory *memory = q->header_memory = tsp_memory_new();
  if (!memory) return tsp_fail_no_memory(err);
  char *sql = copy_text(memory, header->sql);
  char **names = tsp_try_alloc(memory, header->column_count * sizeof(char *));
  if (!sql || !names) return tsp_fail_no_memory(err);
  for (size_t i = 0; i < header->column_count; i++) {
    names[i] = copy_text(memory, tsp_str_of(header->column_names[i]));
    if (!names[i]) return tsp_fail_no_memory(err);
  }
  q->header.column_names = names;
  q->header.n_column_names = header->column_count;
  q->header.has_last_statement_sql = true;
  q->header.last_statement_sql = (ProtobufCBinaryData){header->sql.size, (uint8_t *)sql};
  return TSP_OK;
}

static tsp_status on_begin(tsp_sink *sink, const tsp_result_header *header, tsp_error *err) {
  query *q = TSP_CONTAINER_OF(sink, query, sink);
  q->header.statement_count++;
  q->awaits_output = !header->is_silent;
  q->sends_rows = q->one_statement || !tsp_script_has_statement(q->script, q->offset);
  if (!q->sends_rows) return tsp_client_check(q->client, err);
  tsp_batch_start(q->client->batch, header->column_count, send_rows, q);
  tsp_budget *budget = pause_budget();
  return resume_budget(budget, keep_header(q, header, err));
}

static tsp_status on_rows(tsp_sink *sink, const tsp_vector *columns, size_t row_count,
                          tsp_error *err) {
  query *q = TSP_CONTAINER_OF(sink, query, sink);
  if (row_count && q->awaits_output) {
    q->awaits_output = false;
    q->header.statement_with_output_count++;
  }
  if (!q->sends_rows) return TSP_OK;
  if (tsp_batch_is_empty(q->client->batch)) q->oldest_row_ms = tsp_now_ms();
  q->row_count += row_count;
  tsp_budget *budget = pause_budget();
  return resume_budget(budget, tsp_batch_add(q->client->batch, columns, row_count, err));
}

static tsp_status on_tick(tsp_sink *sink, tsp_error *err) {
  query *q = TSP_CONTAINER_OF(sink, query, sink);
  /* Some of SQLite's aggregates would read all their input before they told of it. */
  if (tsp_seat_budget(q->client->seat)->was_refused) return tsp_fail_no_memory(err);
  if (!tsp_batch_is_empty(q->client->batch) &&
      tsp_now_ms() - q->oldest_row_ms >= LONGEST_ROW_WAIT_MS)
    return send_rows(q, err);
  return tsp_client_check(q->client, err);
}

static tsp_status run_statements(query *q, tsp_session *session, tsp_error *err) {
  do {
    TSP_TRY(tsp_client_check(q->client, err));
    tsr_begin(tsp_client_recorder(q->client), "statement");
    tsp_status status = tsp_session_run(session, q->script, &q->offset, &q->sink, err);
    tsr_end(tsp_client_recorder(q->client));
    TSP_TRY(status);
  } while (!q->one_statement && tsp_script_has_statement(q->script, q->offset));
  return TSP_OK;
}

static tsp_status run_within_limits(query *q, tsp_session *session, tsp_error *err) {
  tsp_client *client = q->client;
  const tsp_limits *limits = &client->service->limits;
  tsp_parameters parameters;
  TSP_TRY(tsp_parameters_read(q->arguments, &parameters, err));
  tsp_session_set_parameters(session, q->arguments->parameter_count ? &parameters : NULL);
  client->watch.deadline_ms = tsp_now_ms() + limits->query_ms;
  tsp_budget *budget = tsp_thread_budget = tsp_seat_budget(client->seat);
  budget->limit = limits->query_bytes;
  budget->was_refused = false;

  tsp_status status = run_statements(q, session, err);

  tsp_thread_budget = NULL;
  tsp_session_set_parameters(session, NULL);
  tsp_parameters_release(&parameters);
  if (status == TSP_OK || client->watch.reason) return status;
  if (status == TSP_NO_MEMORY || budget->was_refused)
    client->watch.reason = TSP__PB__QUERY_RESULT__STOP_REASON__OUT_OF_MEMORY;
  if (!budget->was_refused) return status;
  return tsp_fail(err, TSP_OVER_LIMIT,
                  "out of memory: the query and its session's tables need more than the limit of "
                  "%" PRIu64 " MiB (--max-query-memory)",
                  budget->limit >> 20);
}

static tsp_status run(query *q, tsp_error *err) {
  if (!q->arguments)
    return tsp_fail(err, TSP_BAD_INPUT,
                    "the request's argument is missing or is not valid protobuf");
  if (q->offset > q->script.size)
    return tsp_fail(err, TSP_BAD_INPUT, "start_offset %zu is out of range: the SQL has %zu bytes",
                    q->offset, q->script.size);
  if (!tsp_script_has_statement(q->script, q->offset)) {
    q->offset = q->script.size;
    return q->one_statement ? TSP_OK : tsp_fail(err, TSP_BAD_INPUT, "No valid SQL to run");
  }
  tsp_client *client = q->client;
  client->watch = (tsp_watch){.is_on = true, .id = q->arguments->id};
  TSP_TRY(tsp_client_join_seat(client, err)); /* A cancel can reach it there during a load. */
  TSP_TRY(tsp_client_await_trace(client, err));
  TSP_TRY(tsp_engine_check_trace(tsp_client_engine(client), err));
  TSP_TRY(tsp_client_take_seat(client, err));
  tsp_session *session = NULL;
  TSP_TRY(tsp_seat_session(client->seat, &session, err));
  return run_within_limits(q, session, err);
}

static tsp_query_outcome outcome_of(const query *q, tsp_status status) {
  if (status == TSP_OK) return TSP_QUERY_OK;
  switch (q->stop_reason) {
    case TSP__PB__QUERY_RESULT__STOP_REASON__TIMED_OUT: return TSP_QUERY_TIMED_OUT;
    case TSP__PB__QUERY_RESULT__STOP_REASON__OUT_OF_MEMORY: return TSP_QUERY_OUT_OF_MEMORY;
    default:
      return q->stop_reason || q->client->outbox.closed ? TSP_QUERY_CANCELLED : TSP_QUERY_ERROR;
  }
}

static tsp_status answer(tsp_client *client, const tsp_query_arguments *arguments, tsp_error *err) {
  size_t offset = arguments ? arguments->start_offset : 0;
  query q = {
      .sink = {on_begin, on_rows, on_tick},
      .client = client,
      .arguments = arguments,
      .script = arguments ? tsp_wire_bytes(arguments->sql) : TSP_STR(""),
      .offset = offset,
      .one_statement = client->method == TSP__PB__METHOD__STATEMENT,
      .start_ns = uv_hrtime(),
      .header = TSP__PB__QUERY_RESULT__INIT,
  };
  q.header.has_statement_count = q.header.has_statement_with_output_count = true;
  tsp_batch_start(client->batch, 0, send_rows, &q);

  tsp_error failure;
  tsp_metatrace_begin_sql(client->metatrace, "script",
                          tsp_str_skip(q.script, TSP_MIN(offset, q.script.size)));
  tsp_status status = run(&q, &failure);
  tsr_counter(tsp_client_recorder(client), "rows", (double)q.row_count);
  tsr_end(tsp_client_recorder(client));
  if (status != TSP_OK) q.stop_reason = client->watch.reason;
  tsp_client_let_go(client);
  tsp_service_count_query(client->service, outcome_of(&q, status), q.row_count,
                          uv_hrtime() - q.start_ns);
  if (!q.sends_rows && status != TSP_OK) q.offset = offset;
  status = send_batch(&q, true, status == TSP_OK ? NULL : failure.message, err);
  tsp_memory_free(q.header_memory);
  return status;
}

tsp_status tsp_answer_query(tsp_client *client, const Tsp__Pb__Rpc *request, tsp_error *err) {
  const Tsp__Pb__QueryArgs *args = request->query_args;
  if (!args) return answer(client, NULL, err);
  tsp_query_arguments arguments = {args->sql, 0, args->id, args->parameters, args->n_parameters};
  return answer(client, &arguments, err);
}

tsp_status tsp_answer_statement(tsp_client *client, const Tsp__Pb__Rpc *request, tsp_error *err) {
  const Tsp__Pb__StatementArgs *args = request->statement_args;
  if (!args) return answer(client, NULL, err);
  tsp_query_arguments arguments = {args->sql, args->start_offset, args->id, args->parameters,
                                   args->n_parameters};
  return answer(client, &arguments, err);
}
