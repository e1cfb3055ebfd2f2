#include "server/http/page.h"

#include "server/http/http.h"

bool tsp_http_wants_page(const tsp_http_client *client) {
  const char *accepted = tsp_http_header(client, "Accept");
  return tsp_web_page.policy && accepted && strstr(accepted, "text/html");
}

enum MHD_Result tsp_http_respond_page(tsp_http_client *client, unsigned code) {
  bool is_gzip = tsp_encoding_weight(tsp_http_header(client, "Accept-Encoding"), "gzip") > 0;
  tsp_str body = is_gzip ? tsp_web_page.gzip : tsp_web_page.plain;
  client->request.sent_bytes = body.size;
  struct MHD_Response *response =
      MHD_create_response_from_buffer(body.size, (void *)body.data, MHD_RESPMEM_PERSISTENT);
  if (!response) return MHD_NO;
  if (is_gzip) MHD_add_response_header(response, "Content-Encoding", "gzip");
  if (code == MHD_HTTP_UNAUTHORIZED)
    MHD_add_response_header(response, "WWW-Authenticate", TSP_HTTP_CHALLENGE);
  MHD_add_response_header(response, "Vary", "Accept, Accept-Encoding");
  MHD_add_response_header(response, "Content-Security-Policy", tsp_web_page.policy);
  return tsp_http_respond(client, code, "text/html; charset=utf-8", response);
}
