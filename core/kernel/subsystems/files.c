/* files.c: the module that fills `file_operation` and `filedescriptor` from LTTng's system calls,
 * by following what each process's descriptors stand for. */
#include "core/kernel/module.h"

/* Linux's numbers. */
enum { O_CLOSE_ON_EXEC = 02000000, PATH_BYTES = 4096 };
enum { DUPLICATE = 0, SET_FLAGS = 2, DUPLICATE_CLOSING_ON_EXEC = 1030, RANGE_ON_EXEC = 4 };

typedef enum effect {
  USES,
  MOVES_BYTES,
  OPENS,
  CREATES, /* A descriptor of no file, which is named after the operation. */
  CREATES_PAIR,
  DUPLICATES,
  CONTROLS,
  CLOSES,
  CLOSES_RANGE,
} effect;

/* The fields of every call. */
enum { FD, PATH, FOLDER, FLAGS, COMMAND, ARGUMENT };

typedef struct call {
  tsp_row row; /* Plus one; 0 while the thread is in none. */
  effect effect;
  int64_t ts, fd, argument;
  tsp_strid path;
  bool closes_on_exec;
} call;

typedef struct files {
  tsp_trackers *trackers;
  tsp_builder *table;
  /* From an owner to its descriptors: a map from each to its path * 2 + whether exec closes it. */
  tsp_map by_owner;
  tsp_map pids;          /* From the address of a table of descriptors, in the state dump. */
  tsp_map names;         /* From an event's name to those of its call and operation. */
  TSP_ARRAY(call) calls; /* By thread. */
} files;

static void init(void *state, tsp_trackers *trackers) {
  tsp_map empty = {.memory = trackers->draft.memory};
  *(files *)state = (files){trackers, &trackers->draft.tables[TSP_TABLE_file_operation], empty,
                            empty, .names = empty};
}

/* A thread whose process is not known has descriptors of its own, until it is. */
static tsp_map *descriptors_of(files *self, tsp_row utid) {
  tsp_row upid = tsp_thread_at(&self->trackers->processes, utid)->upid;
  tsp_map *found = upid == TSP_NO_ROW ? NULL : tsp_map_get_pointer(&self->by_owner, upid, true);
  if (found) return found;
  found = tsp_map_get_pointer(&self->by_owner, utid, false);
  if (!found) {
    found = TSP_NEW(self->by_owner.memory, tsp_map);
    found->memory = self->by_owner.memory;
  }
  tsp_map_set_pointer(&self->by_owner, upid == TSP_NO_ROW ? utid : upid, upid != TSP_NO_ROW, found);
  return found;
}

static tsp_strid path_of(files *self, tsp_row utid, int64_t fd) {
  return (tsp_strid)(tsp_map_get(descriptors_of(self, utid), (uint64_t)fd, 0) / 2);
}

static void set_path(files *self, tsp_row utid, int64_t fd, tsp_strid path, bool closes_on_exec) {
  tsp_map_set(descriptors_of(self, utid), (uint64_t)fd, 0, path ? 2ULL * path + closes_on_exec : 0);
}

static void add_descriptor(files *self, int64_t ts, tsp_row utid, int64_t fd, tsp_strid path,
                           bool closes_on_exec) {
  set_path(self, utid, fd, path, closes_on_exec);
  if (!path) return;
  tsp_builder *table = &self->trackers->draft.tables[TSP_TABLE_filedescriptor];
  tsp_row row = tsp_builder_add(table);
  tsp_builder_set(table, row, TSP_COL_filedescriptor_ts, ts);
  tsp_builder_set(table, row, TSP_COL_filedescriptor_fd, fd);
  tsp_builder_set(table, row, TSP_COL_filedescriptor_upid,
                  tsp_row_cell(tsp_thread_at(&self->trackers->processes, utid)->upid));
  tsp_builder_set_string(table, row, TSP_COL_filedescriptor_path, path);
}

/* The path that a call names, or else that of its descriptor. */
static tsp_strid resolve(files *self, const tsp_kernel_event *event, tsp_row utid) {
  if (tsp_field_exists(event, FD))
    return path_of(self, utid, (int32_t)tsp_field_integer(event, FD));
  tsp_str path = tsp_field_text(event, PATH);
  int32_t folder_fd = (int32_t)tsp_field_integer(event, FOLDER);
  tsp_strid folder = tsp_field_exists(event, FOLDER) ? path_of(self, utid, folder_fd) : 0;
  if (path.size == 0) return folder;
  if (!folder || path.data[0] == '/') return tsp_field_string(event, PATH);
  tsp_interner *strings = &self->trackers->draft.scribe.strings;
  tsp_str start = tsp_interned_text(strings, folder);
  if (start.size + path.size > PATH_BYTES) return tsp_field_string(event, PATH);
  start.size -= start.size && start.data[start.size - 1] == '/';
  return tsp_intern_printf(strings, "%.*s/%.*s", TSP_STR_ARGS(start), TSP_STR_ARGS(path));
}

/* The call's name in the high half, and the operation's in the low. */
static uint64_t names_of(files *self, const tsp_kernel_event *event) {
  uint64_t names = tsp_map_get(&self->names, event->name, 0);
  if (names) return names;
  tsp_interner *strings = &self->trackers->draft.scribe.strings;
  tsp_str name = tsp_str_skip(tsp_interned_text(strings, event->name), strlen("lttng_sys_"));
  names = (uint64_t)tsp_intern(strings, name) << 32 | tsp_intern_text(strings, event->data);
  tsp_map_set(&self->names, event->name, 0, names);
  return names;
}

static void read_control(call *made, int64_t command) {
  if (command == DUPLICATE || command == DUPLICATE_CLOSING_ON_EXEC)
    made->effect = DUPLICATES;
  else if (command != SET_FLAGS)
    made->effect = USES;
  made->closes_on_exec =
      command == SET_FLAGS ? made->argument & 1 : command == DUPLICATE_CLOSING_ON_EXEC;
}

/* Linux frees a descriptor as the close starts, and another thread may get it before that returns.
 */
static void on_entry(void *state, const tsp_kernel_event *event) {
  files *self = state;
  tsp_trackers *trackers = self->trackers;
  tsp_row utid = tsp_event_utid(event);
  tsp_row row = tsp_builder_add(self->table);
  uint64_t names = names_of(self, event);
  call made = {row + 1,
               (effect)event->variant,
               event->ts,
               tsp_field_exists(event, FD) ? (int32_t)tsp_field_integer(event, FD) : TSP_NULL,
               tsp_field_integer(event, ARGUMENT),
               resolve(self, event, utid),
               (tsp_field_integer(event, FLAGS) & O_CLOSE_ON_EXEC) != 0};
  if (made.effect == CREATES || made.effect == CREATES_PAIR)
    made.path =
        tsp_intern_printf(&trackers->draft.scribe.strings, "[%s]", (const char *)event->data);
  if (made.effect == CONTROLS) read_control(&made, tsp_field_integer(event, COMMAND));
  if (made.effect == CLOSES_RANGE)
    made.closes_on_exec = tsp_field_integer(event, FLAGS) & RANGE_ON_EXEC;
  if (made.effect == CLOSES) set_path(self, utid, made.fd, 0, false);
  *TSP_REACH(trackers->draft.memory, &self->calls, utid) = made;

  tsp_builder *table = self->table;
  tsp_builder_set(table, row, TSP_COL_file_operation_ts, event->ts);
  tsp_builder_set(table, row, TSP_COL_file_operation_dur, -1);
  tsp_builder_set(table, row, TSP_COL_file_operation_utid, utid);
  tsp_builder_set_string(table, row, TSP_COL_file_operation_operation, (tsp_strid)names);
  tsp_builder_set_string(table, row, TSP_COL_file_operation_syscall, (tsp_strid)(names >> 32));
  tsp_builder_set(table, row, TSP_COL_file_operation_fd, made.fd);
  tsp_builder_set_string(table, row, TSP_COL_file_operation_path, made.path);
  tsp_row track = tsp_track_of_thread(&trackers->tracks, utid);
  tsp_builder_set(table, row, TSP_COL_file_operation_slice_id,
                  tsp_row_cell(tsp_slice_innermost(&trackers->slices, track)));
}

/* Leaves out those from `first` to `last` or, with `for_exec`, only marks them. */
static void close_between(tsp_map *descriptors, uint64_t first, uint64_t last, bool for_exec) {
  tsp_map old = *descriptors;
  *descriptors = (tsp_map){.memory = old.memory};
  const tsp_map_entry *entry = NULL;
  for (size_t i = 0; (entry = tsp_map_next(&old, &i));) {
    bool is_within = entry->a >= first && entry->a <= last;
    if (!is_within || for_exec) tsp_map_set(descriptors, entry->a, 0, entry->value | is_within);
  }
  tsp_map_clear(&old);
}

static void on_return(void *state, const tsp_kernel_event *event) {
  enum { RESULT, FIRST_END, SECOND_END };
  files *self = state;
  tsp_row utid = tsp_event_utid(event);
  if (utid >= self->calls.count || !self->calls.items[utid].row) return;
  call made = self->calls.items[utid];
  self->calls.items[utid].row = 0;
  if (!tsp_field_exists(event, RESULT)) return;
  tsp_row row = made.row - 1;
  int64_t result = tsp_field_integer(event, RESULT);
  tsp_builder_set(self->table, row, TSP_COL_file_operation_dur, event->ts - made.ts);
  tsp_builder_set(self->table, row, TSP_COL_file_operation_ret, result);
  if (result < 0) return;
  if (made.effect == MOVES_BYTES)
    tsp_builder_set(self->table, row, TSP_COL_file_operation_size, result);
  if (made.effect == OPENS || made.effect == CREATES)
    tsp_builder_set(self->table, row, TSP_COL_file_operation_fd, result);
  if (made.effect == OPENS || made.effect == CREATES ||
      (made.effect == DUPLICATES && result != made.fd))
    add_descriptor(self, event->ts, utid, result, made.path, made.closes_on_exec);
  for (size_t end = FIRST_END;
       made.effect == CREATES_PAIR && end <= SECOND_END && tsp_field_exists(event, end); end++)
    add_descriptor(self, event->ts, utid, tsp_field_integer(event, end), made.path,
                   made.closes_on_exec);
  if (made.effect == CONTROLS) set_path(self, utid, made.fd, made.path, made.closes_on_exec);
  if (made.effect == CLOSES_RANGE)
    close_between(descriptors_of(self, utid), (uint64_t)made.fd, (uint64_t)made.argument,
                  made.closes_on_exec);
}

/* From LTTng 2.12, a descriptor names its table, and the process before it has named that too. */
static void on_dumped_process(void *state, const tsp_kernel_event *event) {
  enum { TABLE, PID };
  if (tsp_field_integer(event, TABLE))
    tsp_map_set(&((files *)state)->pids, (uint64_t)tsp_field_integer(event, TABLE), 0,
                (uint64_t)tsp_field_tid(event, PID));
}

static void on_dumped_descriptor(void *state, const tsp_kernel_event *event) {
  enum { TABLE, PID, NUMBER, NAME, MODE };
  files *self = state;
  int64_t pid =
      tsp_field_exists(event, PID)
          ? tsp_field_tid(event, PID)
          : (int64_t)tsp_map_get(&self->pids, (uint64_t)tsp_field_integer(event, TABLE), 0);
  if (pid)
    add_descriptor(self, event->ts, tsp_thread_in(&self->trackers->processes, pid, pid),
                   tsp_field_integer(event, NUMBER), tsp_field_string(event, NAME),
                   tsp_field_integer(event, MODE) & O_CLOSE_ON_EXEC);
}

static void copy_descriptors(const tsp_map *from, tsp_map *to, bool is_exec) {
  const tsp_map_entry *entry = NULL;
  for (size_t i = 0; (entry = tsp_map_next(from, &i));)
    if (!is_exec || entry->value % 2 == 0) tsp_map_set(to, entry->a, 0, entry->value);
}

static tsp_map *descriptors_at(files *self, const tsp_kernel_event *event, size_t tid) {
  return descriptors_of(self, tsp_thread_of(&self->trackers->processes, tsp_field_tid(event, tid)));
}

static void on_fork(void *state, const tsp_kernel_event *event) {
  const tsp_map *parent = descriptors_at(state, event, 0);
  tsp_map *child = descriptors_at(state, event, 1);
  if (child != parent) copy_descriptors(parent, child, false);
}

static void on_exec(void *state, const tsp_kernel_event *event) {
  tsp_map *descriptors = descriptors_at(state, event, 0);
  tsp_map old = *descriptors;
  *descriptors = (tsp_map){.memory = old.memory};
  copy_descriptors(&old, descriptors, true);
  tsp_map_clear(&old);
}

/* A main thread is freed last. It is ended here, since afterwards its tid would not find it. */
static void on_free(void *state, const tsp_kernel_event *event) {
  tsp_processes *processes = &event->trackers->processes;
  tsp_row utid = tsp_thread_find(processes, tsp_field_tid(event, 0));
  if (utid != TSP_NO_ROW && tsp_thread_at(processes, utid)->is_main_thread != 0)
    tsp_map_clear(descriptors_of(state, utid));
  tsp_thread_end(processes, event->ts, tsp_field_tid(event, 0));
}

#define CALL(name, operation, effect)                                                            \
  {"lttng_sys_" #name,                                                                           \
   on_entry,                                                                                     \
   {"fd|fildes|oldfd|in_fd|fd_in", "filename|pathname|path|oldname", "dfd|olddfd", "flags|type", \
    "cmd", "arg|max_fd"},                                                                        \
   effect,                                                                                       \
   #operation},
#define READS(name) CALL(name, read, MOVES_BYTES)
#define WRITES(name) CALL(name, write, MOVES_BYTES)
#define STATS(name) CALL(name, stat, USES)

/* clang-format off */
static const tsp_kernel_handler handlers[] = {
    CALL(open, open, OPENS) CALL(openat, open, OPENS) CALL(openat2, open, OPENS)
    CALL(creat, open, OPENS) CALL(open_by_handle_at, open, OPENS)
    CALL(close, close, CLOSES) CALL(close_range, close, CLOSES_RANGE)
    READS(read) READS(pread64) READS(readv) READS(preadv) READS(preadv2)
    READS(recvfrom) READS(recvmsg)
    WRITES(write) WRITES(pwrite64) WRITES(writev) WRITES(pwritev) WRITES(pwritev2)
    WRITES(sendto) WRITES(sendmsg)
    CALL(sendfile, copy, MOVES_BYTES) CALL(sendfile64, copy, MOVES_BYTES)
    CALL(splice, copy, MOVES_BYTES) CALL(copy_file_range, copy, MOVES_BYTES)
    CALL(fsync, sync, USES) CALL(fdatasync, sync, USES) CALL(sync_file_range, sync, USES)
    CALL(syncfs, sync, USES) CALL(sync, sync, USES)
    CALL(lseek, seek, USES) CALL(llseek, seek, USES)
    CALL(truncate, resize, USES) CALL(ftruncate, resize, USES) CALL(fallocate, resize, USES)
    STATS(newstat) STATS(newlstat) STATS(newfstat) STATS(newfstatat) STATS(statx) STATS(stat64)
    STATS(lstat64) STATS(fstat64) STATS(fstatat64) STATS(access) STATS(faccessat) STATS(faccessat2)
    CALL(getdents, list, USES) CALL(getdents64, list, USES)
    CALL(mkdir, mkdir, USES) CALL(mkdirat, mkdir, USES)
    CALL(unlink, delete, USES) CALL(unlinkat, delete, USES) CALL(rmdir, delete, USES)
    CALL(rename, rename, USES) CALL(renameat, rename, USES) CALL(renameat2, rename, USES)
    CALL(dup, dup, DUPLICATES) CALL(dup2, dup, DUPLICATES) CALL(dup3, dup, DUPLICATES)
    CALL(fcntl, control, CONTROLS) CALL(fcntl64, control, CONTROLS) CALL(ioctl, control, USES)
    CALL(flock, control, USES)
    CALL(socket, socket, CREATES) CALL(accept, socket, CREATES) CALL(accept4, socket, CREATES)
    CALL(socketpair, socket, CREATES_PAIR)
    CALL(pipe, pipe, CREATES_PAIR) CALL(pipe2, pipe, CREATES_PAIR)
    CALL(eventfd, eventfd, CREATES) CALL(eventfd2, eventfd, CREATES)
    CALL(timerfd_create, timerfd, CREATES)
    {"lttng_syscall_exit", on_return,
     .fields = {"ret", "fildes[0]|usockvec[0]|socket[0]", "fildes[1]|usockvec[1]|socket[1]"}},
    {"lttng_statedump_process_state", on_dumped_process, .fields = {"file_table_address", "pid"}},
    {"lttng_statedump_file_descriptor", on_dumped_descriptor,
     .fields = {"file_table_address", "pid", "fd", "filename", "flags"}},
    {"lttng_sched_process_fork", on_fork, .fields = {"parent_tid", "child_tid"}},
    {"lttng_sched_process_exec", on_exec, .fields = {"tid"}},
    {"lttng_sched_process_free", on_free, .fields = {"tid"}},
    {0},
};
/* clang-format on */
static const tsp_tracker_type state = {.size = sizeof(files), .init = init};

const tsp_kernel_module tsp_files_module = {handlers, .state = &state};
