/* response.c: which web pages may use the daemon, and the headers that every response has. */
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

#include "server/http/http.h"

enum { DEFAULT_HTTP_PORT = 80 };

const char *tsp_http_header(const tsp_http_client *client, const char *name) {
  return MHD_lookup_connection_value(client->http, MHD_HEADER_KIND, name);
}

static bool is_own_origin(const tsp_listeners *listeners, const char *origin) {
  const char *const hosts[] = {"localhost", "127.0.0.1", "[::1]", listeners->host};
  for (size_t i = 0; i < TSP_COUNT_OF(hosts); i++) {
    char own[TSP_HOST_SIZE + sizeof "http://:65535"];
    if (listeners->port == DEFAULT_HTTP_PORT)
      (void)snprintf(own, sizeof own, "http://%s", hosts[i]);
    else
      (void)snprintf(own, sizeof own, "http://%s:%u", hosts[i], listeners->port);
    if (strcasecmp(origin, own) == 0) return true;
  }
  return false;
}

bool tsp_http_origin_is_allowed(const tsp_http_server *server, const char *origin) {
  size_t size = strlen(origin);
  for (size_t i = 0; i < server->options->origin_count; i++) {
    const char *given = server->options->origins[i];
    /* An origin that was copied from an address bar ends with a slash. */
    if (size && strncasecmp(given, origin, size) == 0 &&
        (given[size] == '\0' || strcmp(given + size, "/") == 0))
      return true;
  }
  return is_own_origin(&server->listeners, origin);
}

enum MHD_Result tsp_http_respond(tsp_http_client *client, unsigned code, const char *type,
                                 struct MHD_Response *response) {
  if (!response) return MHD_NO;
  if (type) MHD_add_response_header(response, "Content-Type", type);
  MHD_add_response_header(response, "Cache-Control", "no-cache");
  MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
  MHD_add_response_header(response, "Vary", "Origin");
  const char *origin = tsp_http_header(client, "Origin");
  if (origin && tsp_http_origin_is_allowed(client->server, origin))
    MHD_add_response_header(response, "Access-Control-Allow-Origin", origin);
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
  return tsp_http_respond(
      client, code, TSP_HTTP_TEXT,
      MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_COPY));
}
