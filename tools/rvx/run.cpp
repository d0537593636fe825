#include "program.h"
#include "subcommand.h"

#include <CLI/CLI.hpp>

namespace rvx::tool {
namespace {

Action declare(CLI::App &command) {
  static bool check = false;
  static std::vector<std::string> program;
  add_device_option(command);
  command.add_flag("--check", check, "Report out-of-bounds accesses exactly, and barriers that only some items reach");
  add_program_arguments(command, program);
  return [] {
    select_platform();
    if (check)
      setenv("RVX_CHECK", "1", 1);
    return become_program(program);
  };
}

const Subcommand run("run", "Run an OpenCL program with this platform as the only one; ends with its exit status",
                     "rvx run --check -- ./vecadd 1024", declare);

} // namespace
} // namespace rvx::tool
