/* to_ftrace.c: to_ftrace(id), which writes a row of ftrace_event as the kernel's text would have
 * it.
 *
 * An event's fields are written as `name=value`, unless it has a form below. In a form, {field} is
 * that field's value, and {field:letter} is the value in one of the styles of write_styled(). */
#include <stdlib.h>

#include "core/kernel/scheduler/task_state.h"
#include "core/sql/functions.h"
#include "core/sql/values.h"
#include "core/store/lookup.h"

#define CLOCK_FORM " {name} state={state} cpu_id={cpu_id}"
#define SOFTIRQ_FORM " vec={vec} [action={vec:a}]"
#define MARKER_FORM " {type:C}|{pid}|{name}|{value}"
#define I2C_FORM " i2c-{adapter_nr} #{msg_nr} a={addr:3} f={flags:4} l={len}"

static const struct form {
  const char *event, *text;
} forms[] = {
    {"sched_switch",
     " prev_comm={prev_comm} prev_pid={prev_pid} prev_prio={prev_prio} "
     "prev_state={prev_state:s} ==> next_comm={next_comm} next_pid={next_pid} "
     "next_prio={next_prio}"},
    {"sched_wakeup", " comm={comm} pid={pid} prio={prio} target_cpu={target_cpu:c}"},
    {"sched_blocked_reason", " pid={pid} iowait={io_wait} caller={caller:x}"},
    {"print", " {buf:l}"},
    {"clock_set_rate", CLOCK_FORM},
    {"clock_enable", CLOCK_FORM},
    {"clock_disable", CLOCK_FORM},
    {"clk_set_rate", " {name} {rate}"},
    {"binder_transaction",
     " transaction={debug_id:u} dest_node={target_node:u} dest_proc={to_proc} "
     "dest_thread={to_thread} reply={reply} flags=0x{flags:x} code=0x{code:x}"},
    {"binder_transaction_received", " transaction={debug_id:u}"},
    {"binder_transaction_alloc_buf",
     " transaction={debug_id:u} data_size={data_size} offsets_size={offsets_size}"},
    {"workqueue_activate_work", " work struct {work:x}"},
    {"workqueue_execute_start", " work struct {work:x}: function {function:x}"},
    {"workqueue_execute_end", " work struct {work:x}"},
    {"workqueue_queue_work",
     " work struct={work:x} function={function:x} workqueue={workqueue:x} "
     "req_cpu={req_cpu} cpu={cpu}"},
    {"irq_handler_entry", " irq={irq} name={name}"},
    {"irq_handler_exit", " irq={irq} ret={ret:h}"},
    {"softirq_entry", SOFTIRQ_FORM},
    {"softirq_exit", SOFTIRQ_FORM},
    {"hrtimer_expire_entry", " function={function:x}"},
    {"mm_filemap_add_to_page_cache",
     " dev {s_dev:M}:{s_dev:m} ino {i_ino:x} page=0000000000000000 pfn={pfn} ofs={index:p}"},
    {"tracing_mark_write", " {trace_begin:B}|{pid}|{trace_name}"},
    {"samsung_tracing_mark_write", " {trace_type:C}|{pid}|{trace_name}|{value}"},
    {"dpu_tracing_mark_write", MARKER_FORM},
    {"g2d_tracing_mark_write", MARKER_FORM},
    {"panel_write_generic", MARKER_FORM},
    {"i2c_read", I2C_FORM},
    {"i2c_result", " i2c-{adapter_nr} n={nr_msgs} ret={ret}"},
};

typedef struct line {
  const tsp_trace *trace;
  sqlite3_str *text;
} line;

static void write_task_state(const line *out, int64_t number) {
  unsigned long major = 0;
  unsigned long minor = 0;
  const tsp_table *metadata = &out->trace->tables[TSP_TABLE_metadata];
  for (tsp_row row = 0; row < metadata->row_count; row++) {
    if (!tsp_str_is(tsp_table_text(metadata, TSP_COL_metadata_name, row), "system_release"))
      continue;
    char *rest = NULL;
    major = strtoul(tsp_table_text(metadata, TSP_COL_metadata_str_value, row).data, &rest, 10);
    minor = *rest ? strtoul(rest + 1, NULL, 10) : 0;
  }
  char name[TSP_TASK_STATE_SIZE];
  bool is_known = tsp_spell_task_state((unsigned)major, (unsigned)minor, number, '|', name);
  sqlite3_str_appendall(out->text, is_known ? name : "?");
}

static void write_styled(const line *out, uint64_t value, char style) {
  static const char *const actions[] = {"HI",           "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
                                        "BLOCK_IOPOLL", "TASKLET", "SCHED",  "HRTIMER", "RCU"};
  enum { MINOR_BITS = 20, PAGE_BITS = 12 };
  sqlite3_uint64 number = value;
  switch (style) {
    case 's': write_task_state(out, (int64_t)value); break;
    case 'c': sqlite3_str_appendf(out->text, "%03llu", number); break;
    case 'u': sqlite3_str_appendf(out->text, "%u", (unsigned)value); break;
    case 'h': sqlite3_str_appendall(out->text, value ? "handled" : "unhandled"); break;
    case 'x': sqlite3_str_appendf(out->text, "%llx", number); break;
    case 'M': sqlite3_str_appendf(out->text, "%llu", number >> MINOR_BITS); break;
    case 'm': sqlite3_str_appendf(out->text, "%llu", number % (1U << MINOR_BITS)); break;
    case 'p': sqlite3_str_appendf(out->text, "%llu", number << PAGE_BITS); break;
    case 'B': sqlite3_str_appendall(out->text, value ? "B" : "E"); break;
    case 'C': sqlite3_str_appendchar(out->text, 1, (char)value); break;
    case '3':
    case '4': sqlite3_str_appendf(out->text, "%0*llx", style - '0', number); break;
    default:
      if (style == 'a' && value < TSP_COUNT_OF(actions))
        sqlite3_str_appendall(out->text, actions[value]);
      else
        sqlite3_str_appendf(out->text, "%llu", number);
  }
}

/* Of text, the style l drops a final newline. */
static void write_value(const line *out, const tsp_arg *arg, char style) {
  if (arg->type == TSP_ARG_STRING || arg->type == TSP_ARG_JSON) {
    tsp_str text = tsp_pool_text(&out->trace->strings, (tsp_strid)arg->value);
    if (style == 'l' && text.size && text.data[text.size - 1] == '\n') text.size--;
    sqlite3_str_append(out->text, text.data, (int)text.size);
  } else if (arg->type == TSP_ARG_REAL) {
    sqlite3_str_appendf(out->text, "%.15g", tsp_cell_real(arg->value));
  } else if (arg->type == TSP_ARG_INT && !style) {
    sqlite3_str_appendf(out->text, "%lld", (sqlite3_int64)arg->value);
  } else if (arg->type != TSP_ARG_NULL) {
    write_styled(out, (uint64_t)arg->value, style);
  }
}

static void write_form(const line *out, const char *form, tsp_cell set) {
  for (const char *at = form; *at; at++) {
    if (*at != '{') {
      sqlite3_str_appendchar(out->text, 1, *at);
      continue;
    }
    tsp_str field = {at + 1, strcspn(at + 1, ":}")};
    at = strchr(at, '}');
    char style = '\0';
    if (at[-2] == ':') style = at[-1];
    tsp_arg arg;
    if (tsp_args_find(&out->trace->args, set, tsp_pool_find(&out->trace->strings, field), &arg))
      write_value(out, &arg, style);
  }
}

static void write_fields(const line *out, tsp_str event, tsp_cell set) {
  if ((uint64_t)set >= tsp_args_set_count(&out->trace->args)) return;
  for (size_t i = 0; i < TSP_COUNT_OF(forms); i++) {
    if (!tsp_str_is(event, forms[i].event)) continue;
    write_form(out, forms[i].text, set);
    return;
  }
  tsp_arg_reader fields = tsp_args_read(&out->trace->args, (uint32_t)set);
  for (tsp_arg arg; tsp_args_next(&fields, &arg);) {
    sqlite3_str_appendf(out->text, " %s=", tsp_pool_text(&out->trace->strings, arg.name.key).data);
    write_value(out, &arg, '\0');
  }
}

/* name-tid (pid), where a dash in the name would mislead a parser. */
static void write_task(const line *out, tsp_row thread) {
  const tsp_table *threads = &out->trace->tables[TSP_TABLE_thread];
  const tsp_table *processes = &out->trace->tables[TSP_TABLE_process];
  sqlite3_int64 tid = 0;
  sqlite3_int64 pid = 0;
  tsp_str name = {0};
  if (thread != TSP_NO_ROW) {
    tid = tsp_table_cell(threads, TSP_COL_thread_tid, thread);
    name = tsp_table_text(threads, TSP_COL_thread_name, thread);
    tsp_row process = tsp_table_follow(threads, TSP_COL_thread_upid, thread, processes);
    if (process != TSP_NO_ROW) pid = tsp_table_cell(processes, TSP_COL_process_pid, process);
  }
  if (!tid || !name.size) name = tsp_str_of(tid ? "<unknown>" : "<idle>");
  sqlite3_str_appendchar(out->text, 16 - (int)TSP_MIN(name.size, 16), ' ');
  for (size_t i = 0; i < name.size; i++)
    sqlite3_str_appendchar(out->text, 1, (char)(name.data[i] == '-' ? '_' : name.data[i]));
  sqlite3_str_appendf(out->text, pid ? "-%-5lld (%5lld)" : "-%-5lld (-----)", tid, pid);
}

static tsp_status to_ftrace(const tsp_call *call, tsp_error *err) {
  const tsp_trace *trace = call->catalog->trace;
  const tsp_table *events = &trace->tables[TSP_TABLE_ftrace_event];
  int64_t id = sqlite3_value_int64(call->argv[0]);
  TSP_TRY(tsp_table_check_id(events, id, call->name, err));
  tsp_row row = (tsp_row)id;
  line out = {trace, sqlite3_str_new(call->catalog->db)};
  write_task(&out, tsp_table_follow(events, TSP_COL_ftrace_event_utid, row,
                                    &trace->tables[TSP_TABLE_thread]));
  sqlite3_int64 micros = tsp_table_cell(events, TSP_COL_ftrace_event_ts, row) / 1000;
  tsp_str event = tsp_table_text(events, TSP_COL_ftrace_event_name, row);
  bool is_marker = tsp_str_is(event, "print") || tsp_str_is(event, "dpu_tracing_mark_write") ||
                   tsp_str_is(event, "g2d_tracing_mark_write");
  sqlite3_str_appendf(out.text, " [%03d] .... %lld.%06lld: %s:",
                      (int)tsp_table_cell(events, TSP_COL_ftrace_event_cpu, row), micros / 1000000,
                      micros % 1000000, is_marker ? "tracing_mark_write" : event.data);
  write_fields(&out, event, tsp_table_cell(events, TSP_COL_ftrace_event_arg_set_id, row));
  tsp_sqlite_result_built(call->context, out.text);
  return TSP_OK;
}

const tsp_function tsp_ftrace_functions[] = {
    {"to_ftrace", 1, .run = to_ftrace, .types = "i"},
    {0},
};
