/* flags.c: the list of flags, and what each one sets. */
#include "server/cli/flags.h"

#include <getopt.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "core/base/c_string.h"
#include "core/base/time_zone.h"
#include "core/symbols/search.h"
#include "core/symbols/unwind.h"
#include "server/cli/package_folder.h"
#include "server/cli/quantities.h"
#include "server/cli/server_flags.h"

enum { MAX_THREADS = 1024, FIRST_YEAR = 1970, LAST_YEAR = 2261 };

/* getopt_long() returns these, so they start above the letters. */
enum flag_id {
  QUERY_STRING = 256,
  QUERY_FILE,
  INTERACTIVE,
  PERF_FILE,
  FORMAT,
  WIDE,
  HTTPD,
  STDIOD,
  PORT,
  IP_ADDRESS,
  ORIGINS,
  EXPORT,
  EXPORT_EVENT,
  THREADS,
  NO_DIRECT,
  NO_FTRACE_RAW,
  FILE_ACCESS,
  SQL_PACKAGE,
  CLOCK_OFFSET,
  BOOTS,
  TIMEZONE,
  YEAR,
  MAX_EXPANDED,
  CACHE,
  MAX_MEMORY,
  TIME_RANGE,
  SYSROOT,
  APP_PATH,
  EXTRA_LIB_PATHS,
  DEBUG_PATHS,
  KALLSYMS,
  ARCH,
  DEBUGINFOD,
  NO_EFFECT,
  HELP,
  VERSION,
};

const tsp_flag tsp_flags[] = {
    {QUERY_STRING, "Q", "query-string", NULL, "SQL", TSP_FLAGS_QUERY,
     "Run SQL and print its results."},
    {QUERY_FILE, "qf", "query-file", NULL, "FILE", TSP_FLAGS_QUERY,
     "Run the SQL in FILE (- for standard input)."},
    {INTERACTIVE, "i", "interactive", NULL, NULL, TSP_FLAGS_QUERY, "Open the prompt afterwards."},
    {PERF_FILE, "p", "perf-file", NULL, "FILE", TSP_FLAGS_QUERY,
     "Write the load and query times, in ns, to FILE."},
    {FORMAT, "", "format", NULL, "NAME", TSP_FLAGS_OUTPUT,
     "perfetto (default), csv, jsonl or table."},
    {WIDE, "W", "wide", NULL, NULL, TSP_FLAGS_OUTPUT, "Do not shorten long text in tables."},
    {HTTPD, "D", "httpd", NULL, NULL, TSP_FLAGS_SERVER, "The same as `server http`."},
    {STDIOD, "", "stdiod", NULL, NULL, TSP_FLAGS_SERVER, "The same as `server stdio`."},
    {PORT, "", "http-port", "port", "PORT", TSP_FLAGS_SERVER,
     "Listen on PORT (default 9001; 0 for any)."},
    {IP_ADDRESS, "", "http-ip-address", "ip-address", "ADDRESS", TSP_FLAGS_SERVER,
     "Listen here; a network address needs a token."},
    {ORIGINS, "", "http-additional-cors-origins", "additional-cors-origins", "ORIGIN,...",
     TSP_FLAGS_SERVER, "Let pages from these origins connect."},
    /* clang-format off */
    TSP_SERVER_FLAGS(TSP_AS_SERVER_FLAG_ROW)
    /* clang-format on */
    {EXPORT, "eo", "export", "output", "FILE", TSP_FLAGS_EXPORT,
     "Where to export to (-e alone: SQLite)."},
    {EXPORT_EVENT, "", "event", NULL, "NAME", TSP_FLAGS_EXPORT,
     "Export only the samples of this event."},
    {THREADS, "", "threads", NULL, "N", TSP_FLAGS_COMMON,
     "Load with N threads (default: one a core)."},
    {NO_DIRECT, "", "no-direct", NULL, NULL, TSP_FLAGS_COMMON,
     "Run every query through SQLite's row loop."},
    {NO_FTRACE_RAW, "", "no-ftrace-raw", NULL, NULL, TSP_FLAGS_COMMON,
     "Leave typed events out of ftrace_event."},
    {FILE_ACCESS, "", "allow-sql-file-access", NULL, NULL, TSP_FLAGS_COMMON,
     "Let SQL read and write files."},
    {SQL_PACKAGE, "", "add-sql-package", NULL, "DIR[@NAME]", TSP_FLAGS_COMMON,
     "Make DIR/x/y.sql the module NAME.x.y."},
    {CLOCK_OFFSET, "", "clock-offset", NULL, "FILE=DURATION", TSP_FLAGS_CAPTURES,
     "Add DURATION, such as -1.5s, to FILE's times."},
    {BOOTS, "", "boots", NULL, "same|separate", TSP_FLAGS_CAPTURES,
     "Say whether the captures share a boot."},
    {TIMEZONE, "", "timezone", NULL, "ZONE", TSP_FLAGS_CAPTURES,
     "For logs that state none: Asia/Tokyo or +09:00."},
    {YEAR, "", "year", NULL, "YEAR", TSP_FLAGS_CAPTURES, "For logs that state none."},
    {MAX_EXPANDED, "", "max-expanded", NULL, "SIZE", TSP_FLAGS_CAPTURES,
     "How far compressed input may expand."},
    {CACHE, "", "cache", NULL, "DIR", TSP_FLAGS_COMMON,
     "Keep parsed traces in DIR, to reopen at once."},
    {TIME_RANGE, "", "time-range", NULL, "FROM:TO", TSP_FLAGS_COMMON,
     "Keep only this window of trace time."},
    {MAX_MEMORY, "", "max-memory", NULL, "SIZE", TSP_FLAGS_COMMON,
     "Keep what does not fit in SIZE on disk."},
    {SYSROOT, "", "sysroot", NULL, "DIR", TSP_FLAGS_SYMBOLS, "Look for recorded paths under DIR."},
    {APP_PATH, "", "appPath", NULL, "DIR", TSP_FLAGS_SYMBOLS,
     "Look for binaries by name, anywhere under DIR."},
    {EXTRA_LIB_PATHS, "", "extraLibPaths", NULL, "DIR:...", TSP_FLAGS_SYMBOLS,
     "More folders to search that way."},
    {DEBUG_PATHS, "", "debugPaths", NULL, "DIR:...", TSP_FLAGS_SYMBOLS,
     "Folders of split debug files."},
    {KALLSYMS, "", "kallsyms", NULL, "FILE", TSP_FLAGS_SYMBOLS,
     "A copy of the recording's /proc/kallsyms."},
    {ARCH, "", "arch", NULL, "NAME", TSP_FLAGS_SYMBOLS,
     "x86_64 or aarch64, if the recording names none."},
    {DEBUGINFOD, "", "debuginfod", NULL, NULL, TSP_FLAGS_SYMBOLS,
     "Download from the servers in DEBUGINFOD_URLS."},
    {NO_EFFECT, "", "full-sort", NULL, NULL, TSP_FLAGS_COMMON,
     "No effect: traces are always fully sorted."},
    {NO_EFFECT, "", "dev", "extra-checks", NULL, TSP_FLAGS_COMMON,
     "No effect: accepted for Perfetto's clients."},
    {HELP, "h", "help", "help-classic", NULL, TSP_FLAGS_COMMON, "Print help."},
    {VERSION, "v", "version", NULL, NULL, TSP_FLAGS_COMMON, "Print the version."},
};
const size_t tsp_flag_count = TSP_COUNT_OF(tsp_flags);

/* How the flags of Perfetto's that we lack begin. */
static const char *const lacking_flags[] = {
    "--analyze-trace-proto-content",
    "--crop-track-events",
    "--daemonize",
    "--dev-flag",
    "--idle-start",
    "--metatrace",
    "--metric",
    "--name",
    "--override-",
    "--path",
    "--pre-metrics",
    "--register-files-dir",
    "--remote",
    "--run-metrics",
    "--structured-query-",
    "--summary",
    "-m",
};

static void add_origins(tsp_memory *memory, tsp_command *command, const char *list) {
  while (*(list += strspn(list, ", "))) {
    size_t size = strcspn(list, ", ");
    *TSP_PUSH(memory, &command->origins) = tsp_c_string(memory, (tsp_str){list, size});
    list += size;
  }
  command->serve.origins = command->origins.items;
  command->serve.origin_count = command->origins.count;
}

static void free_packages(void *packages) {
  tsp_packages_free(packages);
}

static tsp_status add_sql_package(tsp_memory *memory, tsp_command *command, const char *value,
                                  tsp_error *err) {
  if (!command->packages) {
    TSP_TRY(tsp_packages_new(NULL, &command->packages, err));
    tsp_memory_defer(memory, free_packages, command->packages);
    command->serve.session.packages = command->packages;
  }
  return tsp_add_package_folder(command->packages, value, memory, err);
}

/* Help and the version win over whatever else is asked. */
static tsp_status choose_server(tsp_command *command, tsp_action action, tsp_error *err) {
  if (command->action == TSP_ACTION_HELP || command->action == TSP_ACTION_VERSION) return TSP_OK;
  if (command->action != TSP_ACTION_SHELL && command->action != action)
    return tsp_fail(err, TSP_BAD_INPUT, "choose one of --httpd and --stdiod");
  command->action = action;
  return TSP_OK;
}

static tsp_status set_sql(tsp_command *command, const char **field, const char *value,
                          tsp_error *err) {
  if (command->sql || command->sql_path)
    return tsp_fail(err, TSP_BAD_INPUT, "give SQL once; separate statements with semicolons");
  *field = value;
  return TSP_OK;
}

static tsp_status set_port(tsp_command *command, const char *value, tsp_error *err) {
  unsigned port = 0;
  TSP_TRY(tsp_parse_count("the port", value, UINT16_MAX, &port, err));
  command->serve.port = (uint16_t)port;
  return TSP_OK;
}

static tsp_status set_folder(const char *flag, const char **field, const char *value,
                             tsp_error *err) {
  struct stat status;
  if (stat(value, &status) != 0 || !S_ISDIR(status.st_mode))
    return tsp_fail(err, TSP_BAD_INPUT, "%s must be a folder, which '%s' is not", flag, value);
  *field = value;
  return TSP_OK;
}

static void extend_list(tsp_memory *memory, const char **list, const char *value) {
  *list = *list ? tsp_text(memory, "%s:%s", *list, value) : value;
}

static tsp_status set_arch(tsp_symbol_options *symbols, const char *value, tsp_error *err) {
  symbols->arch = value;
  if (tsp_arch_of(TSP_STR(""), symbols) != TSP_ARCH_OTHER && *value) return TSP_OK;
  return tsp_fail(err, TSP_BAD_INPUT, "--arch must be x86_64 or aarch64, not '%s'", value);
}

static tsp_status add_clock_offset(tsp_memory *memory, tsp_command *command, const char *value,
                                   tsp_error *err) {
  const char *equals = strrchr(value, '=');
  if (!equals || equals == value)
    return tsp_fail(err, TSP_BAD_INPUT, "--clock-offset needs FILE=DURATION, not '%s'", value);
  tsp_str file = (tsp_str){value, (size_t)(equals - value)};
  tsp_clock_offset offset = {.file = tsp_c_string(memory, file)};
  TSP_TRY(tsp_parse_duration("--clock-offset", equals + 1, &offset.ns, err));
  *TSP_PUSH(memory, &command->clock_offsets) = offset;
  command->serve.load.clock_offsets = command->clock_offsets.items;
  command->serve.load.clock_offset_count = command->clock_offsets.count;
  return TSP_OK;
}

static tsp_status set_boots(tsp_load_options *load, const char *value, tsp_error *err) {
  load->boots = strcmp(value, "same") == 0 ? TSP_BOOTS_SAME : TSP_BOOTS_SEPARATE;
  if (load->boots == TSP_BOOTS_SAME || strcmp(value, "separate") == 0) return TSP_OK;
  return tsp_fail(err, TSP_BAD_INPUT, "--boots must be same or separate, not '%s'", value);
}

static tsp_status set_year(tsp_load_options *load, const char *value, tsp_error *err) {
  if (tsp_parse_count("--year", value, LAST_YEAR, &load->year, err) == TSP_OK &&
      load->year >= FIRST_YEAR)
    return TSP_OK;
  return tsp_fail(err, TSP_BAD_INPUT, "--year must be from %d to %d, not '%s'", FIRST_YEAR,
                  LAST_YEAR, value);
}

static tsp_status set_timezone(tsp_memory *memory, tsp_load_options *load, const char *value,
                               tsp_error *err) {
  const tsp_time_zone *zone = NULL;
  load->timezone = value;
  return tsp_time_zone_open(memory, value, &zone, err);
}

static tsp_status set_cache(tsp_load_options *load, const char *value, tsp_error *err) {
  load->cache_folder = value;
  return *value ? TSP_OK : tsp_fail(err, TSP_BAD_INPUT, "--cache needs a folder");
}

/* An empty text leaves `ns` as it is, and a whole number counts nanoseconds. */
static tsp_status parse_time(tsp_memory *memory, const char *text, int64_t *ns, tsp_error *err) {
  if (!*text) return TSP_OK;
  const char *digits = text + (*text == '-');
  bool is_plain = *digits && !digits[strspn(digits, "0123456789")];
  return tsp_parse_duration("--time-range", is_plain ? tsp_text(memory, "%sns", text) : text, ns,
                            err);
}

static tsp_status set_window(tsp_memory *memory, tsp_load_options *load, const char *value,
                             tsp_error *err) {
  const char *colon = strchr(value, ':');
  if (!colon || strchr(colon + 1, ':'))
    return tsp_fail(err, TSP_BAD_INPUT, "--time-range needs FROM:TO, such as 12s:14.5s, not '%s'",
                    value);
  tsp_window *window = &load->window;
  *window = (tsp_window){INT64_MIN, INT64_MAX};
  load->has_window = true;
  TSP_TRY(parse_time(memory, tsp_c_string(memory, (tsp_str){value, (size_t)(colon - value)}),
                     &window->from, err));
  TSP_TRY(parse_time(memory, colon + 1, &window->to, err));
  if (window->from < window->to) return TSP_OK;
  return tsp_fail(err, TSP_BAD_INPUT, "--time-range must end after it starts, unlike '%s'", value);
}

static tsp_status apply(tsp_memory *memory, tsp_command *command, enum flag_id id,
                        const char *value, tsp_error *err) {
  tsp_serve_options *serve = &command->serve;
  tsp_symbol_options *symbols = &serve->load.symbols;
  switch (id) {
    case QUERY_STRING: return set_sql(command, &command->sql, value, err);
    case QUERY_FILE: return set_sql(command, &command->sql_path, value, err);
    case INTERACTIVE: command->interactive = true; break;
    case PERF_FILE: command->timings_path = value; break;
    case FORMAT: return tsp_format_named(value, &command->print.format, err);
    case WIDE: command->print.text_width = 0; break;
    case HTTPD: return choose_server(command, TSP_ACTION_SERVE_HTTP, err);
    case STDIOD: return choose_server(command, TSP_ACTION_SERVE_STDIO, err);
    case PORT: return set_port(command, value, err);
    case IP_ADDRESS: serve->ip_address = value; break;
    case ORIGINS: add_origins(memory, command, value); break;
    case EXPORT: command->export_path = value; break;
    case EXPORT_EVENT: command->export_event = value; break;
    case THREADS:
      return tsp_parse_count("--threads", value, MAX_THREADS, &serve->load.threads, err);
    case NO_DIRECT: serve->session.no_direct = true; break;
    case NO_FTRACE_RAW: serve->load.no_ftrace_raw = true; break;
    case FILE_ACCESS: serve->session.allow_file_access = true; break;
    case SQL_PACKAGE: return add_sql_package(memory, command, value, err);
    case CLOCK_OFFSET: return add_clock_offset(memory, command, value, err);
    case BOOTS: return set_boots(&serve->load, value, err);
    case TIMEZONE: return set_timezone(memory, &serve->load, value, err);
    case YEAR: return set_year(&serve->load, value, err);
    case MAX_EXPANDED:
      return tsp_parse_size("--max-expanded", value, &serve->load.max_expanded_bytes, err);
    case CACHE: return set_cache(&serve->load, value, err);
    case TIME_RANGE: return set_window(memory, &serve->load, value, err);
    case MAX_MEMORY: return tsp_parse_size("--max-memory", value, &serve->load.max_memory, err);
    case SYSROOT: return set_folder("--sysroot", &symbols->sysroot, value, err);
    case APP_PATH: return set_folder("--appPath", &symbols->app_path, value, err);
    case EXTRA_LIB_PATHS: extend_list(memory, &symbols->extra_lib_paths, value); break;
    case DEBUG_PATHS: extend_list(memory, &symbols->debug_paths, value); break;
    case KALLSYMS: symbols->kallsyms = value; break;
    case ARCH: return set_arch(symbols, value, err);
    case DEBUGINFOD: symbols->debuginfod = true; break;
    case NO_EFFECT: break;
    case HELP: command->action = TSP_ACTION_HELP; break;
    case VERSION: command->action = TSP_ACTION_VERSION; break;
    default: return tsp_server_flag_apply(serve, (int)id, value, err);
  }
  return TSP_OK;
}

/* The flags as getopt_long() wants them. */
typedef struct getopt_tables {
  char letters[3 + 4 * TSP_COUNT_OF(tsp_flags)];
  struct option names[1 + 2 * TSP_COUNT_OF(tsp_flags)];
  int id_of_letter[QUERY_STRING];
} getopt_tables;

static void fill_tables(getopt_tables *tables) {
  char *letter = tables->letters;
  *letter++ = '-'; /* Operands are returned in their place, as option 1. */
  *letter++ = ':'; /* We word the errors. */
  struct option *name = tables->names;
  for (const tsp_flag *flag = tsp_flags; flag < tsp_flags + tsp_flag_count; flag++) {
    for (const char *at = flag->letters; *at; at++) {
      tables->id_of_letter[(unsigned char)*at] = flag->id;
      *letter++ = *at;
      if (flag->value) *letter++ = ':';
    }
    int argument = flag->value ? required_argument : no_argument;
    *name++ = (struct option){flag->name, argument, NULL, flag->id};
    if (flag->alias) *name++ = (struct option){flag->alias, argument, NULL, flag->id};
  }
}

static tsp_status refuse(int result, const char *argument, tsp_error *err) {
  tsp_str flag = {argument, strcspn(argument, "=")};
  if (result == ':') return tsp_fail(err, TSP_BAD_INPUT, "%s needs a value", argument);
  if (optopt >= QUERY_STRING)
    return tsp_fail(err, TSP_BAD_INPUT, "%.*s takes no value", TSP_STR_ARGS(flag));
  for (size_t i = 0; i < TSP_COUNT_OF(lacking_flags); i++)
    if (tsp_str_starts_with(flag, tsp_str_of(lacking_flags[i])))
      return tsp_fail(err, TSP_UNSUPPORTED, "Perfetto's flag %.*s is not supported",
                      TSP_STR_ARGS(flag));
  return tsp_fail(err, TSP_BAD_INPUT, "unknown flag %.*s", TSP_STR_ARGS(flag));
}

/* SQL that opens with a comment looks like a flag, but no flag has space in its name. */
static bool is_commented_sql(const char *argument) {
  return tsp_str_starts_with(tsp_str_of(argument), TSP_STR("--")) &&
         strcspn(argument, " \n") < strcspn(argument, "=");
}

tsp_status tsp_flags_parse(tsp_memory *memory, int argc, char **argv, tsp_command *command,
                           size_t *operand_count, tsp_error *err) {
  getopt_tables tables = {0};
  fill_tables(&tables);
  char **operand = argv + 1;
  while (optind < argc) {
    char *argument = argv[optind];
    if (is_commented_sql(argument)) {
      *operand++ = argv[optind++];
      continue;
    }
    int result = getopt_long(argc, argv, tables.letters, tables.names, NULL);
    if (result == -1) break;
    if (result == '?' || result == ':') return refuse(result, argument, err);
    if (result == 1)
      *operand++ = argument;
    else
      TSP_TRY(apply(memory, command, result < QUERY_STRING ? tables.id_of_letter[result] : result,
                    optarg, err));
  }
  command->has_only_paths = operand == argv + 1;
  while (optind < argc) *operand++ = argv[optind++]; /* What follows "--". */
  *operand_count = (size_t)(operand - argv - 1);
  return TSP_OK;
}
