#include "core/rpc/methods.h"

#include <stdlib.h>

#include "core/base/version.h"
#include "core/rpc/opening.h"
#include "core/rpc/query.h"
#include "core/rpc/wire.h"

/* A method of the protocol that is not implemented. */
typedef struct lacking_method {
  Tsp__Pb__Method method;
  const char *feature;
  const ProtobufCMessageDescriptor *result; /* NULL if it has no result that can hold an error. */
} lacking_method;

static const lacking_method lacking_methods[] = {
    {TSP__PB__METHOD__COMPUTE_METRIC, "metrics", &tsp__pb__metric_result__descriptor},
    {TSP__PB__METHOD__GET_METRIC_DESCRIPTORS, "metrics", NULL},
    {TSP__PB__METHOD__SUMMARIZE, "trace summaries", &tsp__pb__summary_result__descriptor},
    {TSP__PB__METHOD__CREATE_SUMMARIZER, "summarizers",
     &tsp__pb__create_summarizer_result__descriptor},
    {TSP__PB__METHOD__UPDATE_SUMMARIZER, "summarizers",
     &tsp__pb__update_summarizer_result__descriptor},
    {TSP__PB__METHOD__QUERY_SUMMARIZER, "summarizers",
     &tsp__pb__query_summarizer_result__descriptor},
    {TSP__PB__METHOD__DESTROY_SUMMARIZER, "summarizers",
     &tsp__pb__destroy_summarizer_result__descriptor},
    {TSP__PB__METHOD__EXPORT, "exporting over RPC", &tsp__pb__export_result__descriptor},
};

/* Replies with a `type` that holds only its `error` field, or nothing if `error` is NULL. */
static tsp_status reply_outcome(tsp_client *client, const ProtobufCMessageDescriptor *type,
                                const char *error, tsp_error *err) {
  ProtobufCMessage *result = malloc(type->sizeof_message);
  if (!result) return tsp_fail_no_memory(err);
  protobuf_c_message_init(type, result);
  size_t offset = protobuf_c_message_descriptor_get_field_by_name(type, "error")->offset;
  memcpy((char *)result + offset, (const void *)&error, sizeof error);
  tsp_status status = tsp_client_reply(client, result, err);
  free(result);
  return status;
}

static tsp_status reply_invalid(tsp_client *client, char *error, tsp_error *err) {
  Tsp__Pb__Rpc envelope = TSP__PB__RPC__INIT;
  envelope.has_response = envelope.has_invalid_request = true;
  envelope.response = envelope.invalid_request = client->method;
  envelope.error = error;
  return tsp_client_send(client, &envelope, err);
}

static tsp_status refuse(tsp_client *client, tsp_error *err) {
  for (size_t i = 0; i < TSP_COUNT_OF(lacking_methods); i++) {
    const lacking_method *lacking = &lacking_methods[i];
    if (lacking->method != client->method) continue;
    tsp_error refusal;
    tsp_error_set(&refusal, "Tracespool does not support %s", lacking->feature);
    return lacking->result ? reply_outcome(client, lacking->result, refusal.message, err)
                           : reply_invalid(client, refusal.message, err);
  }
  return reply_invalid(client, NULL, err);
}

static bool is_read_only(const tsp_client *client) {
  return client->capture || client->service->limits.is_read_only;
}

/* Waits until the trace may be replaced. */
static tsp_status prepare_change(tsp_client *client, tsp_error *err) {
  if (!is_read_only(client)) return tsp_client_await_trace(client, err);
  return tsp_fail(err, TSP_BAD_INPUT, "the trace cannot be replaced: %s",
                  client->capture ? "the captures of --root are shared, and so read-only"
                                  : "the daemon was started with --read-only");
}

static tsp_status append(tsp_client *client, const Tsp__Pb__Rpc *request, tsp_error *err) {
  TSP_TRY(prepare_change(client, err));
  if (!request->has_append_data)
    return tsp_fail(err, TSP_BAD_INPUT, "the request has no bytes to append");
  client->has_appended = true;
  return tsp_engine_append(tsp_client_engine(client), client->id, client->options.is_local,
                           tsp_wire_bytes(request->append_data), err);
}

static tsp_status answer_append(tsp_client *client, const Tsp__Pb__Rpc *request, tsp_error *err) {
  tsp_error failure;
  tsp_status status = append(client, request, &failure);
  return reply_outcome(client, &tsp__pb__append_result__descriptor,
                       status == TSP_OK ? NULL : failure.message, err);
}

static tsp_status answer_finalize(tsp_client *client, tsp_error *err) {
  tsp_error failure;
  tsp_status status = prepare_change(client, &failure);
  /* Perfetto's bare reply is always empty, so its clients do not read ours. */
  if (status == TSP_OK)
    status = tsp_engine_finalize(tsp_client_engine(client), client->bare, &failure);
  return reply_outcome(client, &tsp__pb__finalize_result__descriptor,
                       status == TSP_OK ? NULL : failure.message, err);
}

static tsp_status answer_restore(tsp_client *client, tsp_error *err) {
  /* A name that is refused a seat has no session, so nothing to drop. */
  if (tsp_client_take_seat(client, err) == TSP_OK) tsp_seat_drop_session(client->seat);
  tsp_client_let_go(client);
  return tsp_client_reply(client, NULL, err);
}

static tsp_status answer_status(tsp_client *client, tsp_error *err) {
  tsp_engine *engine = tsp_client_engine(client);
  Tsp__Pb__StatusResult result = TSP__PB__STATUS_RESULT__INIT;
  tsp_error failure;
  if (tsp_client_await_trace(client, &failure) != TSP_OK ||
      tsp_engine_check_trace(engine, &failure) != TSP_OK)
    result.error = failure.message;
  char name[4096];
  tsp_engine_describe_trace(engine, name, sizeof name);
  tsp_client_let_go(client);
  result.loaded_trace_name = name;
  result.human_readable_version = (char *)tsp_version_text;
  result.has_api_version = true;
  result.api_version = TSP_RPC_API_VERSION;
  result.has_is_read_only = result.is_read_only = is_read_only(client);
  result.has_has_captures = result.has_captures = client->service->shelf != NULL;
  return tsp_client_reply(client, &result.base, err);
}

static tsp_status answer_reset(tsp_client *client, const Tsp__Pb__ResetArgs *args, tsp_error *err) {
  tsp_error failure;
  if (prepare_change(client, &failure) != TSP_OK)
    return reply_invalid(client, failure.message, err);
  TSP_TRY(tsp_engine_reset(tsp_client_engine(client), args, err));
  return tsp_client_reply(client, NULL, err);
}

/* A stream's cancel has had its effect by now (see lookout.h). */
static tsp_status answer_cancel(tsp_client *client, const Tsp__Pb__CancelArgs *args,
                                tsp_error *err) {
  if (client->session_name)
    tsp_sessions_cancel(tsp_engine_sessions(tsp_client_engine(client)), client->session_name,
                        args ? args->id : 0);
  return tsp_client_reply(client, NULL, err);
}

static tsp_status register_package(tsp_client *client, const Tsp__Pb__RegisterSqlPackageArgs *args,
                                   tsp_error *err) {
  if (!args || !args->package_name) return tsp_fail(err, TSP_BAD_INPUT, "a package needs a name");
  TSP_TRY(tsp_client_await_trace(client, err));
  TSP_TRY(tsp_client_take_seat(client, err));
  tsp_module *modules = calloc(args->n_modules + 1, sizeof *modules);
  if (!modules) return tsp_fail_no_memory(err);
  for (size_t i = 0; i < args->n_modules; i++) {
    const Tsp__Pb__RegisterSqlPackageArgs__Module *given = args->modules[i];
    modules[i].name = given->name ? given->name : "";
    modules[i].sql = tsp_wire_bytes(given->sql);
  }
  tsp_status status = tsp_seat_add_package(client->seat, args->package_name, modules,
                                           args->n_modules, args->allow_override, err);
  free(modules);
  return status;
}

static tsp_status answer_register(tsp_client *client, const Tsp__Pb__Rpc *request, tsp_error *err) {
  tsp_error failure;
  tsp_status status = register_package(client, request->register_sql_package_args, &failure);
  tsp_client_let_go(client);
  return reply_outcome(client, &tsp__pb__register_sql_package_result__descriptor,
                       status == TSP_OK ? NULL : failure.message, err);
}

static tsp_metatrace_owner owner_of(const tsp_client *client) {
  return (tsp_metatrace_owner){client->session_name, client->id};
}

static tsp_status answer_enable_metatrace(tsp_client *client, tsp_error *err) {
  tsp_error failure;
  if (tsp_metatraces_start(client->service->metatraces, owner_of(client), &failure) != TSP_OK)
    return reply_invalid(client, failure.message, err);
  return tsp_client_reply(client, NULL, err);
}

static tsp_status answer_read_metatrace(tsp_client *client, tsp_error *err) {
  tsp_metatrace *metatrace = tsp_metatraces_take(client->service->metatraces, owner_of(client));
  Tsp__Pb__MetatraceResult result = TSP__PB__METATRACE_RESULT__INIT;
  tsp_error failure;
  tsp_str trace;
  if (tsp_metatrace_read(metatrace, &trace, &failure) != TSP_OK) result.error = failure.message;
  result.has_metatrace = trace.size > 0;
  result.metatrace = (ProtobufCBinaryData){trace.size, (uint8_t *)trace.data};
  tsp_status status = tsp_client_reply(client, &result.base, err);
  tsp_metatrace_release(metatrace);
  return status;
}

static tsp_status dispatch(tsp_client *client, const Tsp__Pb__Rpc *request, tsp_error *err) {
  switch (client->method) {
    case TSP__PB__METHOD__APPEND: return answer_append(client, request, err);
    case TSP__PB__METHOD__FINALIZE: return answer_finalize(client, err);
    case TSP__PB__METHOD__QUERY: return tsp_answer_query(client, request, err);
    case TSP__PB__METHOD__STATEMENT: return tsp_answer_statement(client, request, err);
    case TSP__PB__METHOD__RESTORE: return answer_restore(client, err);
    case TSP__PB__METHOD__ENABLE_METATRACE: return answer_enable_metatrace(client, err);
    case TSP__PB__METHOD__READ_METATRACE: return answer_read_metatrace(client, err);
    case TSP__PB__METHOD__STATUS: return answer_status(client, err);
    case TSP__PB__METHOD__RESET: return answer_reset(client, request->reset_args, err);
    case TSP__PB__METHOD__REGISTER_SQL_PACKAGE: return answer_register(client, request, err);
    case TSP__PB__METHOD__CANCEL: return answer_cancel(client, request->cancel_args, err);
    case TSP__PB__METHOD__LIST_CAPTURES:
      return tsp_answer_list(client, request->list_captures_args, err);
    case TSP__PB__METHOD__OPEN: return tsp_answer_open(client, request->open_args, err);
    case TSP__PB__METHOD__PROGRESS: return tsp_answer_progress(client, err);
    default: return refuse(client, err);
  }
}

static const char *method_name(Tsp__Pb__Method method) {
  const ProtobufCEnumValue *value =
      protobuf_c_enum_descriptor_get_value(&tsp__pb__method__descriptor, (int)method);
  return value ? value->name : "UNKNOWN";
}

tsp_status tsp_answer(tsp_client *client, const Tsp__Pb__Rpc *request, tsp_error *err) {
  client->method = request->request;
  TSP_TRY(tsp_client_check(client, err));
  tsp_service *service = client->service;
  uint64_t start_ns = uv_hrtime();
  service->figures.requests++;
  service->figures.running_requests++;
  if (client->method != TSP__PB__METHOD__READ_METATRACE)
    client->metatrace = tsp_metatraces_hold(service->metatraces, owner_of(client));
  tsr_begin(tsp_client_recorder(client), method_name(client->method));
  tsp_status status = dispatch(client, request, err);
  tsr_end(tsp_client_recorder(client));
  tsp_metatrace_release(client->metatrace);
  client->metatrace = NULL;
  service->active_ms = tsp_now_ms();
  service->figures.running_requests--;
  if (client->options.on_answered && !client->session_name)
    client->options.on_answered(client->options.context, method_name(client->method),
                                uv_hrtime() - start_ns);
  return status;
}

tsp_status tsp_answer_bare(tsp_client *client, Tsp__Pb__Method method, tsp_str argument,
                           tsp_error *err) {
  Tsp__Pb__Rpc request = TSP__PB__RPC__INIT;
  request.request = method;
  uint8_t *bytes = (uint8_t *)argument.data;
  if (method == TSP__PB__METHOD__APPEND) {
    request.has_append_data = true;
    request.append_data = (ProtobufCBinaryData){argument.size, bytes};
  } else if (method == TSP__PB__METHOD__QUERY) {
    request.query_args = tsp__pb__query_args__unpack(NULL, argument.size, bytes);
  } else if (method == TSP__PB__METHOD__CANCEL) {
    request.cancel_args = tsp__pb__cancel_args__unpack(NULL, argument.size, bytes);
  }
  tsp_status status = tsp_answer(client, &request, err);
  tsp__pb__query_args__free_unpacked(request.query_args, NULL);
  tsp__pb__cancel_args__free_unpacked(request.cancel_args, NULL);
  return status;
}
