/* access.c: who may ask. A web page can make its visitor's browser send requests here in three
 * ways, and each has a check:
 *
 *   by a script or a form            the browser states the page's Origin
 *   by an image or a link            it states no Origin, but does state Sec-Fetch-Site
 *   by pointing its own name here    the Host is that name (DNS rebinding) */
#include <stdio.h>
#include <strings.h>

#include "server/http/http.h"

static bool starts_with_word(const char *text, const char *word) {
  return text && strncasecmp(text, word, strlen(word)) == 0;
}

/* Of "host", "host:port" or "[address]:port", and of whatever follows a slash. */
static tsp_str host_of(const char *authority) {
  size_t size = *authority == '[' ? strcspn(authority, "]") : strcspn(authority, ":/");
  return (tsp_str){authority, size + (authority[size] == ']')};
}

static bool is_same_host(tsp_str a, tsp_str b) {
  return a.size == b.size && strncasecmp(a.data, b.data, a.size) == 0;
}

static bool is_loopback_name(const tsp_http_server *server, tsp_str host) {
  const char *const names[] = {"localhost", "127.0.0.1", "[::1]", server->listeners.host};
  for (size_t i = 0; i < TSP_COUNT_OF(names); i++)
    if (is_same_host(host, tsp_str_of(names[i]))) return true;
  return false;
}

/* Any port will do, as through `ssh -L`. Where there is a token, so will any name: a page has
 * neither the token nor, under its own name, the cookie. */
static bool host_is_allowed(const tsp_http_server *server, const char *header) {
  if (!header || server->token.text[0]) return true;
  tsp_str host = host_of(header);
  for (size_t i = 0; i < server->options->origin_count; i++) {
    const char *scheme_end = strstr(server->options->origins[i], "://");
    if (scheme_end && is_same_host(host, host_of(scheme_end + strlen("://")))) return true;
  }
  return is_loopback_name(server, host);
}

/* For the browser, which may be behind a proxy. */
static bool is_secure(const tsp_http_client *client) {
  return client->server->has_tls ||
         starts_with_word(tsp_http_header(client, "X-Forwarded-Proto"), "https");
}

static bool is_own_origin(const tsp_http_client *client, const char *origin) {
  const tsp_http_server *server = client->server;
  bool is_plain = !is_secure(client) && starts_with_word(origin, "http://");
  if (!is_plain && !starts_with_word(origin, "https://")) return false;
  const char *authority = strstr(origin, "://") + strlen("://");
  const char *asked = tsp_http_header(client, "Host");
  if (asked && strcasecmp(authority, asked) == 0) return host_is_allowed(server, asked);
  tsp_str host = host_of(authority);
  char port[sizeof ":65535"];
  (void)snprintf(port, sizeof port, ":%u", server->listeners.port);
  return server->listeners.is_loopback && is_loopback_name(server, host) &&
         strcmp(authority + host.size, port) == 0;
}

bool tsp_http_origin_is_allowed(const tsp_http_client *client, const char *origin) {
  const tsp_serve_options *options = client->server->options;
  size_t size = strlen(origin);
  for (size_t i = 0; i < options->origin_count; i++) {
    const char *given = options->origins[i];
    /* An origin that was copied from an address bar ends with a slash. */
    if (size && strncasecmp(given, origin, size) == 0 &&
        (given[size] == '\0' || strcmp(given + size, "/") == 0))
      return true;
  }
  return is_own_origin(client, origin);
}

static const char *find_fault(const tsp_http_client *client, tsp_exposure exposure) {
  if (!host_is_allowed(client->server, tsp_http_header(client, "Host")))
    return "this Host is not allowed: use localhost, give the daemon a token, or add the site with "
           "--http-additional-cors-origins";
  const char *origin = tsp_http_header(client, "Origin");
  if (origin && !tsp_http_origin_is_allowed(client, origin))
    return "this origin is not allowed: add it with --http-additional-cors-origins";
  const char *site = tsp_http_header(client, "Sec-Fetch-Site");
  if (!origin && exposure != TSP_IS_PAGE &&
      (starts_with_word(site, "cross-site") || starts_with_word(site, "same-site")))
    return "another site may not link to this route";
  return NULL;
}

bool tsp_http_check_sender(tsp_http_client *client, tsp_exposure exposure,
                           enum MHD_Result *result) {
  const char *fault = find_fault(client, exposure);
  if (fault) *result = tsp_http_respond_text(client, MHD_HTTP_FORBIDDEN, "%s\n", fault);
  return !fault;
}

static bool has_token_in_header(const tsp_http_client *client) {
  const char *header = tsp_http_header(client, "Authorization");
  if (!starts_with_word(header, "Bearer ")) return false;
  header += strlen("Bearer ");
  return tsp_secret_matches(client->server->token.text, header + strspn(header, " "));
}

static bool has_token_in_url(const tsp_http_client *client) {
  const char *argument = tsp_http_argument(client, "token");
  if (!argument || strlen(argument) > TSP_TOKEN_LIMIT) return false;
  char given[TSP_TOKEN_LIMIT + 1];
  (void)snprintf(given, sizeof given, "%s", argument);
  /* A token has no spaces, so these were plus signs that were pasted as they are. */
  for (char *space = given; (space = strchr(space, ' '));) *space = '+';
  return tsp_secret_matches(client->server->token.text, given);
}

static bool has_cookie(const tsp_http_client *client) {
  const tsp_token *token = &client->server->token;
  return tsp_secret_matches(
      token->cookie_value,
      MHD_lookup_connection_value(client->http, MHD_COOKIE_KIND, token->cookie_name));
}

/* The redirect takes the token out of the address bar. It is relative and the cookie names no path,
 * so both hold under a proxy's prefix. */
static enum MHD_Result trade_for_cookie(tsp_http_client *client) {
  const tsp_token *token = &client->server->token;
  char cookie[256];
  (void)snprintf(cookie, sizeof cookie, "%s=%s; HttpOnly; SameSite=Lax%s", token->cookie_name,
                 token->cookie_value, is_secure(client) ? "; Secure" : "");
  struct MHD_Response *response = tsp_http_response_of(client, TSP_STR(""));
  if (!response) return MHD_NO;
  MHD_add_response_header(response, "Set-Cookie", cookie);
  MHD_add_response_header(response, "Location", "./");
  return tsp_http_respond(client, MHD_HTTP_SEE_OTHER, NULL, response);
}

static enum MHD_Result ask_for_token(tsp_http_client *client, tsp_exposure exposure) {
  if (exposure == TSP_IS_PAGE && tsp_http_wants_page(client))
    return tsp_http_respond_page(client, MHD_HTTP_UNAUTHORIZED);
  struct MHD_Response *response = tsp_http_response_of(
      client, TSP_STR("the daemon's token is missing or wrong: send `Authorization: Bearer TOKEN`, "
                      "or open /?token=TOKEN in a browser\n"));
  if (!response) return MHD_NO;
  MHD_add_response_header(response, "WWW-Authenticate", TSP_HTTP_CHALLENGE);
  return tsp_http_respond(client, MHD_HTTP_UNAUTHORIZED, TSP_HTTP_TEXT, response);
}

bool tsp_http_check_token(tsp_http_client *client, const char *method, tsp_exposure exposure,
                          enum MHD_Result *result) {
  if (!client->server->token.text[0] || has_token_in_header(client)) return true;
  bool is_in_url = has_token_in_url(client);
  if (is_in_url && exposure != TSP_IS_PAGE) return true;
  /* A link from any site carries the cookie, with GET and no Origin. */
  bool may_be_link = strcmp(method, "POST") != 0 && !tsp_http_header(client, "Origin");
  if (!is_in_url && has_cookie(client) && (exposure != TSP_CHANGES || !may_be_link)) return true;
  *result = is_in_url ? trade_for_cookie(client) : ask_for_token(client, exposure);
  return false;
}
