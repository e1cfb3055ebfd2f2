/* process_tree.c: the module that names processes and threads, as they were read from /proc. */
#include "core/import/proto/module.h"

#define PROCESS_TREE_STATS(X)                                                                 \
  X(process_tracker_parent_pid_changed, INFO, ANALYSIS, "Processes seen with another parent") \
  X(namespaced_thread_missing_process, ERROR, ANALYSIS,                                       \
    "Threads in a pid namespace whose process is in none")
PROCESS_TREE_STATS(TSP_DECLARE_STAT)
TSP_DEFINE_STATS(tsp_process_tree_stats, PROCESS_TREE_STATS)

enum { PACKET_PROCESS_TREE = 2, KTHREADD_PID = 2 };
enum { PID = 1, PARENT = 2, CMDLINE = 3, UID = 5, INNER_PIDS = 6, START = 7, IS_KTHREAD = 8 };
enum { CMDLINE_IS_COMM = 9 };

typedef struct process_trees {
  tsp_trackers *trackers;
  tsp_clocks *clocks;
  tsp_event_kind kind;
  tsp_buffer cmdline;
  tsp_map kernel_threads; /* The pids of those in the current packet. */
} process_trees;

static tsp_str before(tsp_str text, char mark) {
  const char *found = memchr(text.data, mark, text.size);
  return found ? (tsp_str){text.data, (size_t)(found - text.data)} : text;
}

/* The kernel appends to a worker's name the queue that it served last, which is soon untrue. */
static tsp_str without_queue(tsp_str name) {
  return tsp_str_starts_with(name, TSP_STR("kworker/")) ? before(before(name, '+'), '-') : name;
}

/* Returns the whole command line, and sets `program` to its first word. */
static tsp_str read_cmdline(process_trees *self, const tsp_message *process, bool of_kernel,
                            tsp_str *program) {
  tsp_fields words = tsp_get_all(process, CMDLINE);
  tsp_str first = TSP_STR("");
  tsp_next_bytes(&words, CMDLINE, &first);
  tsp_str name = of_kernel ? without_queue(first) : first;
  /* A process that rewrites its arguments leaves them as one, with spaces. */
  *program = process->repeated & TSP_FIELD_BIT(CMDLINE) ? name : before(name, ' ');
  if (name.size != first.size) return name;
  self->cmdline.size = 0;
  tsp_buffer_append(&self->cmdline, first);
  for (tsp_str word; tsp_next_bytes(&words, CMDLINE, &word);) {
    tsp_buffer_byte(&self->cmdline, ' ');
    tsp_buffer_append(&self->cmdline, word);
  }
  return tsp_buffer_str(&self->cmdline);
}

static void add_details(process_trees *self, tsp_process *process, const tsp_message *message) {
  if (tsp_has(message, UID)) process->uid = (uint32_t)tsp_get_uint(message, UID);
  if (tsp_has(message, START) && process->start_ts == TSP_NULL &&
      tsp_clocks_convert(self->clocks, tsp_clocks_get(self->clocks, TSP_CLOCK_BOOTTIME, 0),
                         tsp_get_uint(message, START), &process->start_ts))
    process->start_ts = tsp_draft_trace_time(&self->trackers->draft, process->start_ts);
  if (tsp_has(message, IS_KTHREAD)) {
    tsp_arg_writer *args = &self->trackers->draft.scribe.args;
    tsp_arg_add(args, tsp_arg_named(args, "is_kthread"), TSP_ARG_BOOL,
                tsp_get_uint(message, IS_KTHREAD) != 0);
    tsp_arg_merge(args, &process->args, tsp_arg_take(args));
  }
}

/* Notes a thread's ids in pid namespaces. False if it has some and its process has none. */
static bool add_inner_ids(process_trees *self, const tsp_message *message, uint32_t field,
                          uint32_t pid, uint32_t tid) {
  tsp_numbers ids = tsp_get_numbers(message, field, TSP_WIRE_VARINT);
  uint32_t depth = 0;
  for (uint64_t id = 0; tsp_next_number(&ids, &id);)
    if (!tsp_thread_inner_id(&self->trackers->processes, pid, tid, ++depth, (uint32_t)id))
      return false;
  return true;
}

static void add_process(process_trees *self, int64_t ts, tsp_str bytes) {
  tsp_processes *processes = &self->trackers->processes;
  tsp_scribe *scribe = &self->trackers->draft.scribe;
  tsp_message message;
  tsp_message_read(&message, bytes);
  if (!tsp_has(&message, CMDLINE)) return;
  uint32_t pid = (uint32_t)tsp_get_uint(&message, PID);
  uint32_t parent_pid = (uint32_t)tsp_get_uint(&message, PARENT);
  add_inner_ids(self, &message, INNER_PIDS, pid, pid);
  if (parent_pid == KTHREADD_PID) tsp_map_set(&self->kernel_threads, pid, 0, true);

  tsp_row parent = tsp_process_of(processes, parent_pid);
  tsp_row upid = tsp_process_of(processes, pid);
  tsp_process *process = tsp_process_at(processes, upid);
  if (process->parent == TSP_NO_ROW) process->parent = parent;
  if (process->parent != parent)
    tsp_stats_at_time(&scribe->stats, &tsp_stat_process_tracker_parent_pid_changed, ts);
  add_details(self, process, &message);

  tsp_str program;
  tsp_strid cmdline = tsp_intern(
      &scribe->strings, read_cmdline(self, &message, parent_pid == KTHREADD_PID, &program));
  process->cmdline = cmdline;
  tsp_process_name(processes, upid, tsp_intern(&scribe->strings, program), TSP_PROCESS_NAME_SYSTEM);
  if (tsp_get_uint(&message, CMDLINE_IS_COMM))
    tsp_thread_name(processes, tsp_thread_of(processes, pid), cmdline,
                    TSP_THREAD_NAME_PROCESS_TREE);
}

static void add_thread(process_trees *self, int64_t ts, tsp_str bytes) {
  enum { TID = 1, NAME = 2, TGID = 3, INNER_TIDS = 4 };
  tsp_processes *processes = &self->trackers->processes;
  tsp_scribe *scribe = &self->trackers->draft.scribe;
  tsp_message message;
  tsp_message_read(&message, bytes);
  uint32_t tid = (uint32_t)tsp_get_uint(&message, TID);
  uint32_t pid = (uint32_t)tsp_get_uint(&message, TGID);
  tsp_thread_in(processes, pid, tid);
  if (tsp_has(&message, NAME)) {
    tsp_str name = tsp_get_bytes(&message, NAME);
    if (tid == pid && tsp_map_get(&self->kernel_threads, pid, 0)) name = without_queue(name);
    tsp_thread_name(processes, tsp_thread_of(processes, tid), tsp_intern(&scribe->strings, name),
                    TSP_THREAD_NAME_PROCESS_TREE);
  }
  if (!add_inner_ids(self, &message, INNER_TIDS, pid, tid))
    tsp_stats_at_time(&scribe->stats, &tsp_stat_namespaced_thread_missing_process, ts);
}

static void handle_tree(void *module, int64_t ts, const uint8_t *payload, size_t size) {
  enum { PROCESSES = 1, THREADS = 2 };
  process_trees *self = module;
  tsp_str tree = {(const char *)payload, size}, entry;
  for (tsp_fields all = tsp_fields_of(tree); tsp_next_bytes(&all, PROCESSES, &entry);)
    add_process(self, ts, entry);
  for (tsp_fields all = tsp_fields_of(tree); tsp_next_bytes(&all, THREADS, &entry);)
    add_thread(self, ts, entry);
  tsp_map_clear(&self->kernel_threads);
}

static void read_tree(void *module, const tsp_packet *packet) {
  tsp_packet_to_event(packet, ((process_trees *)module)->kind);
}

static void *open_process_trees(tsp_proto *proto) {
  const tsp_import *import = proto->import;
  process_trees *self = TSP_NEW(import->memory, process_trees);
  self->trackers = import->trackers;
  self->clocks = proto->clocks;
  self->kind = tsp_sorter_add_handler(import->sorter, handle_tree, self);
  self->cmdline.memory = self->kernel_threads.memory = import->memory;
  return self;
}

static const tsp_packet_claim claims[] = {{PACKET_PROCESS_TREE, .read = read_tree}, {0}};

const tsp_proto_module tsp_process_tree_module = {claims, tsp_process_tree_stats,
                                                  open_process_trees};
