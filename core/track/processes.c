/* The threads that a tid may mean form a list, most recently seen first. Those of processes that
 * have gone are taken off it when a search meets them, so that ending a process costs nothing. */
#include "core/track/processes.h"

/* Android gives each user a range of this many uids, one for each app. */
enum { UIDS_PER_USER = 100000 };

static tsp_row row_in(const tsp_map *map, int64_t id, tsp_row other) {
  return (tsp_row)tsp_map_get(map, (uint64_t)id, other) - 1;
}

/* TSP_NO_ROW removes the entry. */
static void set_row(tsp_map *map, int64_t id, tsp_row other, tsp_row row) {
  tsp_map_set(map, (uint64_t)id, other, (tsp_row)(row + 1));
}

static tsp_row add_process(tsp_processes *tracker, int64_t pid) {
  tsp_memory *memory = tracker->draft->memory;
  *TSP_PUSH(memory, &tracker->processes) = (tsp_process){pid,
                                                         TSP_NULL,
                                                         TSP_NULL,
                                                         TSP_NULL,
                                                         TSP_NO_ROW,
                                                         .input = tracker->draft->input,
                                                         .args.memory = memory};
  return (tsp_row)tracker->processes.count - 1;
}

static tsp_row add_thread(tsp_processes *tracker, tsp_cell ts, int64_t tid) {
  tsp_memory *memory = tracker->draft->memory;
  ts = tsp_draft_trace_time(tracker->draft, ts);
  *TSP_PUSH(memory, &tracker->threads) = (tsp_thread){tid,
                                                      ts,
                                                      TSP_NULL,
                                                      TSP_NULL,
                                                      TSP_NO_ROW,
                                                      .input = tracker->draft->input,
                                                      .args.memory = memory};
  return (tsp_row)tracker->threads.count - 1;
}

static struct tsp_recent_thread *recent_thread(tsp_processes *tracker, int64_t tid) {
  return &tracker->recent[(uint64_t)tid % TSP_RECENT_THREADS];
}

static void set_newest(tsp_processes *tracker, int64_t tid, tsp_row utid) {
  set_row(&tracker->by_tid, tid, 0, utid);
  recent_thread(tracker, tid)->era = 0;
}

static void unlist(tsp_processes *tracker, tsp_row utid) {
  tsp_thread *thread = tsp_thread_at(tracker, utid);
  if (!thread->listed) return;
  thread->listed = false;
  if (thread->older != TSP_NO_ROW) tsp_thread_at(tracker, thread->older)->newer = thread->newer;
  if (thread->newer != TSP_NO_ROW)
    tsp_thread_at(tracker, thread->newer)->older = thread->older;
  else
    set_newest(tracker, thread->tid, thread->older);
}

static void list_first(tsp_processes *tracker, tsp_row utid) {
  tsp_thread *thread = tsp_thread_at(tracker, utid);
  if (thread->listed && thread->newer == TSP_NO_ROW) return;
  unlist(tracker, utid);
  thread->listed = true;
  thread->newer = TSP_NO_ROW;
  thread->older = row_in(&tracker->by_tid, thread->tid, 0);
  if (thread->older != TSP_NO_ROW) tsp_thread_at(tracker, thread->older)->newer = utid;
  set_newest(tracker, thread->tid, utid);
}

void tsp_processes_init(tsp_processes *tracker, tsp_draft *draft) {
  tsp_map empty = {.memory = draft->memory};
  *tracker =
      (tsp_processes){draft, .era = 1, .by_pid = empty, .by_tid = empty, .by_tid_and_upid = empty};
  tracker->namespace_depths = tracker->outer_ids = empty;
  tsp_row idle = add_thread(tracker, TSP_NULL, 0);
  tsp_thread_join(tracker, idle, add_process(tracker, 0));
}

void tsp_processes_claim_idle(tsp_processes *tracker) {
  if (tsp_process_find(tracker, 0) == TSP_NO_ROW) set_row(&tracker->by_pid, 0, 0, 0);
  if (tsp_thread_find(tracker, 0) == TSP_NO_ROW) list_first(tracker, 0);
  tsp_strid name = tsp_intern_text(&tracker->draft->scribe.strings, "swapper");
  tsp_thread_name(tracker, tsp_thread_of(tracker, 0), name, TSP_THREAD_NAME_FIXED);
}

tsp_row tsp_process_find(const tsp_processes *tracker, int64_t pid) {
  return row_in(&tracker->by_pid, pid, 0);
}

tsp_row tsp_thread_find(tsp_processes *tracker, int64_t tid) {
  for (;;) {
    tsp_row utid = row_in(&tracker->by_tid, tid, 0);
    if (utid == TSP_NO_ROW) return utid;
    tsp_row upid = tsp_thread_at(tracker, utid)->upid;
    if (upid == TSP_NO_ROW || !tsp_process_at(tracker, upid)->replaced) return utid;
    unlist(tracker, utid);
  }
}

tsp_row tsp_thread_start(tsp_processes *tracker, tsp_cell ts, int64_t tid) {
  tsp_row utid = add_thread(tracker, ts, tid);
  list_first(tracker, utid);
  return utid;
}

tsp_row tsp_thread_look_up(tsp_processes *tracker, int64_t tid) {
  tsp_row utid = tsp_thread_find(tracker, tid);
  if (utid == TSP_NO_ROW) utid = tsp_thread_start(tracker, TSP_NULL, tid);
  *recent_thread(tracker, tid) = (struct tsp_recent_thread){tid, utid, tracker->era};
  return utid;
}

static void join(tsp_processes *tracker, tsp_row utid, tsp_row upid) {
  tsp_thread *thread = tsp_thread_at(tracker, utid);
  thread->upid = upid;
  recent_thread(tracker, thread->tid)->era = 0; /* The process may have gone already. */
  thread->is_main_thread = thread->tid == tsp_process_at(tracker, upid)->pid;
  set_row(&tracker->by_tid_and_upid, thread->tid, upid, utid);
  for (tsp_row child = thread->first_child; child;
       child = tsp_process_at(tracker, child)->next_child)
    tsp_process_at(tracker, child)->parent = upid;
}

void tsp_thread_join(tsp_processes *tracker, tsp_row utid, tsp_row upid) {
  tsp_row member = utid;
  do {
    join(tracker, member, upid);
    member = tsp_thread_at(tracker, member)->sibling;
  } while (member && member != utid);
}

tsp_row tsp_thread_clone(tsp_processes *tracker, int64_t ts, int64_t tid, tsp_row creator) {
  tsp_row utid = tsp_thread_start(tracker, ts, tid);
  tsp_thread *first = tsp_thread_at(tracker, creator);
  if (first->upid != TSP_NO_ROW) {
    join(tracker, utid, first->upid);
  } else {
    tsp_thread_at(tracker, utid)->sibling = first->sibling ? first->sibling : creator;
    first->sibling = utid;
  }
  return utid;
}

void tsp_process_forked_by(tsp_processes *tracker, tsp_row upid, tsp_row creator) {
  tsp_thread *thread = tsp_thread_at(tracker, creator);
  tsp_process *process = tsp_process_at(tracker, upid);
  process->parent = thread->upid;
  if (thread->upid != TSP_NO_ROW) return;
  process->next_child = thread->first_child;
  thread->first_child = upid;
}

static tsp_row member_of(tsp_processes *tracker, tsp_row upid, int64_t tid) {
  tsp_row utid = tsp_thread_find(tracker, tid);
  if (utid != TSP_NO_ROW && tsp_thread_at(tracker, utid)->upid == upid) return utid;
  if (utid == TSP_NO_ROW || tsp_thread_at(tracker, utid)->upid != TSP_NO_ROW) {
    utid = row_in(&tracker->by_tid_and_upid, tid, upid);
    if (utid == TSP_NO_ROW || !tsp_thread_at(tracker, utid)->listed)
      utid = add_thread(tracker, TSP_NULL, tid);
    list_first(tracker, utid);
  }
  if (tsp_thread_at(tracker, utid)->upid == TSP_NO_ROW) tsp_thread_join(tracker, utid, upid);
  return utid;
}

tsp_row tsp_process_of(tsp_processes *tracker, int64_t pid) {
  tsp_row upid = tsp_process_find(tracker, pid);
  if (upid != TSP_NO_ROW) return upid;
  upid = add_process(tracker, pid);
  set_row(&tracker->by_pid, pid, 0, upid);
  member_of(tracker, upid, pid);
  return upid;
}

tsp_row tsp_thread_in(tsp_processes *tracker, int64_t pid, int64_t tid) {
  return member_of(tracker, tsp_process_of(tracker, pid), tid);
}

static void retire_process(tsp_processes *tracker, tsp_row upid) {
  tsp_process *process = tsp_process_at(tracker, upid);
  process->replaced = true;
  tracker->era++;
  set_row(&tracker->by_pid, process->pid, 0, TSP_NO_ROW);
}

tsp_row tsp_process_start(tsp_processes *tracker, tsp_cell ts, int64_t pid) {
  tsp_row upid = tsp_process_find(tracker, pid);
  if (upid != TSP_NO_ROW) retire_process(tracker, upid);
  for (tsp_row utid = 0; (utid = tsp_thread_find(tracker, pid)) != TSP_NO_ROW;)
    unlist(tracker, utid);
  tsp_thread_start(tracker, ts, pid);
  upid = tsp_process_of(tracker, pid);
  tsp_process_at(tracker, upid)->start_ts = tsp_draft_trace_time(tracker->draft, ts);
  return upid;
}

void tsp_thread_end(tsp_processes *tracker, int64_t ts, int64_t tid) {
  tsp_row utid = tsp_thread_find(tracker, tid);
  if (utid == TSP_NO_ROW) return;
  tsp_thread *thread = tsp_thread_at(tracker, utid);
  ts = tsp_draft_trace_time(tracker->draft, ts);
  thread->end_ts = ts;
  unlist(tracker, utid);
  if (thread->upid == TSP_NO_ROW || tsp_process_at(tracker, thread->upid)->pid != tid) return;
  tsp_process_at(tracker, thread->upid)->end_ts = ts;
  retire_process(tracker, thread->upid);
}

void tsp_process_name(tsp_processes *tracker, tsp_row upid, tsp_strid name,
                      tsp_process_name_source source) {
  tsp_process *process = tsp_process_at(tracker, upid);
  if (!name || source < process->name_source) return;
  process->name = name;
  process->name_source = source;
}

static void write_process(tsp_draft *draft, const tsp_process *process) {
  tsp_draft_set_input(draft, process->input);
  tsp_builder *table = &draft->tables[TSP_TABLE_process];
  tsp_row row = tsp_builder_add(table);
  tsp_builder_set(table, row, TSP_COL_process_pid, process->pid);
  tsp_builder_set_string(table, row, TSP_COL_process_name, process->name);
  tsp_builder_set(table, row, TSP_COL_process_start_ts, process->start_ts);
  tsp_builder_set(table, row, TSP_COL_process_end_ts, process->end_ts);
  tsp_builder_set(table, row, TSP_COL_process_parent_upid, tsp_row_cell(process->parent));
  if (process->uid != TSP_NULL) {
    tsp_builder_set(table, row, TSP_COL_process_uid, process->uid);
    tsp_builder_set(table, row, TSP_COL_process_android_appid, process->uid % UIDS_PER_USER);
    tsp_builder_set(table, row, TSP_COL_process_android_user_id, process->uid / UIDS_PER_USER);
  }
  tsp_builder_set_string(table, row, TSP_COL_process_cmdline, process->cmdline);
  tsp_builder_set(table, row, TSP_COL_process_machine_id, tsp_draft_machine(draft));
  tsp_draft_attach_args(draft, table, row, TSP_COL_process_arg_set_id,
                        tsp_buffer_str(&process->args));
}

static void write_thread(tsp_draft *draft, const tsp_thread *thread) {
  tsp_draft_set_input(draft, thread->input);
  tsp_builder *table = &draft->tables[TSP_TABLE_thread];
  tsp_row row = tsp_builder_add(table);
  tsp_builder_set(table, row, TSP_COL_thread_tid, thread->tid);
  tsp_builder_set_string(table, row, TSP_COL_thread_name, thread->name);
  tsp_builder_set(table, row, TSP_COL_thread_start_ts, thread->start_ts);
  tsp_builder_set(table, row, TSP_COL_thread_end_ts, thread->end_ts);
  tsp_builder_set(table, row, TSP_COL_thread_upid, tsp_row_cell(thread->upid));
  tsp_builder_set(table, row, TSP_COL_thread_is_main_thread, thread->is_main_thread);
  tsp_builder_set(table, row, TSP_COL_thread_is_idle, row == 0);
  tsp_builder_set(table, row, TSP_COL_thread_machine_id, tsp_draft_machine(draft));
  tsp_draft_attach_args(draft, table, row, TSP_COL_thread_arg_set_id,
                        tsp_buffer_str(&thread->args));
}

void tsp_processes_finish(tsp_processes *tracker) {
  for (size_t i = 0; i < tracker->processes.count; i++)
    write_process(tracker->draft, &tracker->processes.items[i]);
  for (size_t i = 0; i < tracker->threads.count; i++)
    write_thread(tracker->draft, &tracker->threads.items[i]);
}

bool tsp_thread_inner_id(tsp_processes *tracker, uint32_t pid, uint32_t tid, uint32_t depth,
                         uint32_t id) {
  if (tid == pid) tsp_map_set(&tracker->namespace_depths, pid, 0, depth);
  if (!tsp_map_get(&tracker->namespace_depths, pid, 0)) return false;
  tsp_map_set(&tracker->outer_ids, pid, (uint64_t)depth << 32 | id, tid);
  return true;
}
