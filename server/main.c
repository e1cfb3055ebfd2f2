/* main.c: trace_processor. */
#include "server/cli/help.h"
#include "server/cli/program.h"

int main(int argc, char **argv) {
  static const tsp_program program = {"trace_processor", tsp_command_parse, tsp_print_help};
  return tsp_program_run(&program, argc, argv);
}
