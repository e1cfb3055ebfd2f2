#include "server/cli/help.h"

#include <stdio.h>

#include "core/base/version.h"
#include "server/cli/flags.h"

enum { HELP_COLUMN = 31 };

typedef struct topic {
  const char *name;
  const char *operands;
  const char *summary;
  unsigned flag_groups;
  const char *example;
} topic;

static const topic topics[] = {
    {"query", "TRACE... [SQL]", "Run SQL from an argument, a file or a pipe.",
     TSP_FLAGS_QUERY | TSP_FLAGS_OUTPUT,
     "query --format table trace.json 'SELECT name, dur FROM slice LIMIT 5'"},
    {"interactive", "TRACE...", "Open a SQL prompt (the default).", TSP_FLAGS_OUTPUT,
     "interactive trace.json"},
    {"server", "http|stdio [TRACE...]", "Serve Perfetto's RPC protocol.", TSP_FLAGS_SERVER,
     "server http --port 9001 trace.json"},
    {"export", "FORMAT -o FILE TRACE...", "Write sqlite, pprof or collapsed.", TSP_FLAGS_EXPORT,
     "export sqlite -o trace.db trace.json"},
    {"help", "[COMMAND]", "Describe a command.", 0, "help query"},
};

static const struct {
  tsp_flag_group group;
  const char *title;
} groups[] = {
    {TSP_FLAGS_QUERY, "Queries"},
    {TSP_FLAGS_OUTPUT, "Results"},
    {TSP_FLAGS_SERVER, "Servers"},
    {TSP_FLAGS_EXPORT, "Export"},
    {TSP_FLAGS_COMMON, "Any command"},
    {TSP_FLAGS_SYMBOLS, "Symbols of profiles"},
    {TSP_FLAGS_CAPTURES, "Several captures, and logs"},
};

/* Ends a line of which `used` columns are filled. */
static void print_explanation(int used, const char *text) {
  if (used >= HELP_COLUMN) {
    putchar('\n');
    used = 0;
  }
  printf("%*s%s\n", HELP_COLUMN - used, "", text);
}

static void print_flag(const tsp_flag *flag) {
  int used = printf("  ");
  for (const char *letter = flag->letters; *letter; letter++) used += printf("-%c, ", *letter);
  used += printf("--%s", flag->name);
  if (flag->alias) used += printf(", --%s", flag->alias);
  if (flag->value) used += printf(" %s", flag->value);
  print_explanation(used, flag->help);
}

static void print_flags(unsigned wanted_groups) {
  for (size_t group = 0; group < TSP_COUNT_OF(groups); group++) {
    if (!(groups[group].group & wanted_groups)) continue;
    printf("\n%s:\n", groups[group].title);
    for (size_t i = 0; i < tsp_flag_count; i++)
      if (tsp_flags[i].group == groups[group].group) print_flag(&tsp_flags[i]);
  }
}

static void print_overview(void) {
  puts(
      "Usage: trace_processor [COMMAND] [FLAGS] TRACE...\n\n"
      "Tracespool loads a trace into SQL tables, and queries or serves them.\n"
      "TRACE is a file, a folder, a zip or tar archive, or - for standard input.\n"
      "Several share one timeline. Flags may come before or after them.\n\n"
      "Commands:");
  for (const topic *at = topics; at < topics + TSP_COUNT_OF(topics); at++)
    print_explanation(printf("  %s %s", at->name, at->operands), at->summary);
  print_flags(~0U);
  puts("\nExamples:");
  for (size_t i = 0; i < TSP_COUNT_OF(topics); i++)
    printf("  trace_processor %s\n", topics[i].example);
}

tsp_status tsp_print_help(const char *command, tsp_error *err) {
  if (!command) {
    print_overview();
    return TSP_OK;
  }
  for (const topic *at = topics; at < topics + TSP_COUNT_OF(topics); at++) {
    if (strcmp(at->name, command) != 0) continue;
    printf("Usage: trace_processor %s [FLAGS] %s\n\n%s\n", at->name, at->operands, at->summary);
    print_flags(at->flag_groups | TSP_FLAGS_COMMON |
                (at->flag_groups ? TSP_FLAGS_SYMBOLS | TSP_FLAGS_CAPTURES : 0));
    printf("\nExample:\n  trace_processor %s\n", at->example);
    return TSP_OK;
  }
  return tsp_fail(err, TSP_BAD_INPUT, "there is no command '%s': see trace_processor --help",
                  command);
}

void tsp_print_version(void) {
  printf("%s\nTrace Processor RPC API version: %d\n", tsp_version_text, TSP_RPC_API_VERSION);
}
