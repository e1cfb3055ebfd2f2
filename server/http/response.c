/* response.c: the headers that every response has. */
#include <stdarg.h>
#include <stdio.h>

#include "server/http/http.h"

const char *tsp_http_header(const tsp_http_client *client, const char *name) {
  return MHD_lookup_connection_value(client->http, MHD_HEADER_KIND, name);
}

const char *tsp_http_argument(const tsp_http_client *client, const char *name) {
  return MHD_lookup_connection_value(client->http, MHD_GET_ARGUMENT_KIND, name);
}

struct MHD_Response *tsp_http_response_of(tsp_http_client *client, tsp_str body) {
  client->request.sent_bytes = body.size;
  return MHD_create_response_from_buffer(body.size, (void *)body.data, MHD_RESPMEM_MUST_COPY);
}

enum MHD_Result tsp_http_respond(tsp_http_client *client, unsigned code, const char *type,
                                 struct MHD_Response *response) {
  if (!response) return MHD_NO;
  if (type) MHD_add_response_header(response, "Content-Type", type);
  MHD_add_response_header(response, "Cache-Control", "no-cache");
  MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
  MHD_add_response_header(response, "Vary", "Origin");
  const char *origin = tsp_http_header(client, "Origin");
  if (origin && tsp_http_origin_is_allowed(client, origin))
    MHD_add_response_header(response, "Access-Control-Allow-Origin", origin);
  client->request.code = code;
  if (client->is_admitted)
    tsp_http_await_client(client);
  else
    tsp_http_await_headers(client);
  enum MHD_Result result = MHD_queue_response(client->http, code, response);
  MHD_destroy_response(response);
  return result;
}

enum MHD_Result tsp_http_respond_text(tsp_http_client *client, unsigned code, const char *format,
                                      ...) {
  char text[2048];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  return tsp_http_respond(client, code, TSP_HTTP_TEXT,
                          tsp_http_response_of(client, tsp_str_of(text)));
}
