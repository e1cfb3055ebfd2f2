/* network.c: the module for traffic, dropped packets and the states of TCP sockets. */
#include "core/kernel/rule.h"

static const tsp_track_kind received = {"net_receive", true, "{0} Received KB",
                                        .dimensions = {{"network_interface", TSP_ARG_STRING}}};
static const tsp_track_kind sent = {"net_transmit", true, "{0} Transmitted KB",
                                    .dimensions = {{"network_interface", TSP_ARG_STRING}}};
static const tsp_track_kind dropped = {"net_kfree_skb", true, .name = "Kfree Skb IP Prot"};
static const tsp_track_kind resent = {"net_tcp_retransmit_skb", .name = "TCP Retransmit Skb"};
static const tsp_track_kind merging = {"cpu_napi_gro", .name = "Napi Gro Cpu {0}",
                                       .dimensions = {{"cpu"}}};
static const tsp_track_kind stream = {"net_socket_set_state", .name = "TCP stream#{0}",
                                      .dimensions = {{"tcp_stream_idx"}}};

typedef struct network {
  tsp_rules rules;
  tsp_map streams; /* From a socket's address to its number, which starts at 1. */
} network;

static void init(void *state, tsp_trackers *trackers) {
  network *self = state;
  tsp_rules_init(&self->rules, trackers);
  self->streams.memory = trackers->draft.memory;
}

#define SOCKET_STATE(text) \
  { TSP_STATE, &stream, {"{$given}"}, .category = "tcp_state", .name = (text) }

static void on_socket_state(void *state, const tsp_kernel_event *event) {
  enum { PROTOCOL, FAMILY, SOCKET, NEW_STATE };
  enum { TCP = 6, IPV4 = 2, IPV6 = 10 }; /* Linux's numbers, whatever the host's are. */
  static const tsp_rule states[] = {
      SOCKET_STATE("TCP_UNKNOWN"),
      SOCKET_STATE("TCP_ESTABLISHED(sport={sport:d},dport={dport:d})"),
      SOCKET_STATE("TCP_SYN_SENT(pid={$tid})"),
      SOCKET_STATE("TCP_SYN_RECV"),
      SOCKET_STATE("TCP_FIN_WAIT1"),
      SOCKET_STATE("TCP_FIN_WAIT2"),
      SOCKET_STATE("TCP_TIME_WAIT"),
      SOCKET_STATE("TCP_CLOSE"),
      SOCKET_STATE("TCP_CLOSE_WAIT"),
      SOCKET_STATE("TCP_LAST_ACK"),
      SOCKET_STATE("TCP_LISTEN"),
      SOCKET_STATE("TCP_CLOSING"),
      SOCKET_STATE("TCP_NEW_SYN_RECV"),
  };
  network *self = state;
  int64_t family = tsp_field_integer(event, FAMILY);
  uint64_t new_state = (uint64_t)tsp_field_integer(event, NEW_STATE);
  if (tsp_field_integer(event, PROTOCOL) != TCP || (family != IPV4 && family != IPV6) ||
      new_state >= TSP_COUNT_OF(states))
    return;
  uint64_t address = (uint64_t)tsp_field_integer(event, SOCKET);
  uint64_t number = tsp_map_get(&self->streams, address, 0);
  if (!number) tsp_map_set(&self->streams, address, 0, number = self->streams.count + 1);
  tsp_rule_apply_given(&self->rules, &states[new_state], event, TSP_ARG_INT, (int64_t)number);
}

#define KILOBYTES(track)                     \
  TSP_TOTAL, track, {"{name}"},              \
      .value = "{len}", .scale = 1.0 / 1024, \
      .args = {{"cpu", TSP_ARG_UINT, "{$cpu}"}, {"len", TSP_ARG_UINT, "{len}"}}
#define DROP(ether_type, word)                                                             \
  TSP_RULE("kfree_skb", TSP_TOTAL, &dropped, .args = {{"protocol", TSP_ARG_STRING, word}}, \
           .when = {"{protocol}", ether_type})

static const tsp_kernel_handler handlers[] = {
    TSP_RULE("netif_receive_skb", KILOBYTES(&received)),
    TSP_RULE("net_dev_xmit", KILOBYTES(&sent), .when = {"{rc}", 0}),
    DROP(0x0800, "IP"),
    DROP(0x86dd, "IPV6"),
    TSP_RULE("tcp_retransmit_skb", TSP_INSTANT, &resent, .category = "tcp_event",
             .name = "sport={sport:d},dport={dport:d}"),
    TSP_RULE("napi_gro_receive_entry", TSP_BEGIN, &merging, {"{$cpu}"}, .category = "napi_gro",
             .name = "{name|dev}", .args = {{"len", TSP_ARG_INT, "{len}"}}),
    TSP_RULE("napi_gro_receive_exit", TSP_END, &merging, {"{$cpu}"}, .category = "napi_gro",
             .args = {{"ret", TSP_ARG_INT, "{ret}"}}),
    {"inet_sock_set_state", on_socket_state,
     .fields = {"protocol", "family", "skaddr", "newstate"}},
    {0},
};
static const tsp_tracker_type state = {.size = sizeof(network), .init = init};

const tsp_kernel_module tsp_network_module = {handlers, .state = &state};
