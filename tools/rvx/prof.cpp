#include "profile.h"
#include "program.h"
#include "rvx/support/files.h"
#include "rvx/support/options.h"
#include "subcommand.h"

#include <CLI/CLI.hpp>

namespace rvx::tool {
namespace {

struct Request {
  std::string json, trace;
  std::vector<std::string> program;
};

Result<> write_output(const std::string &path, const std::string &content) {
  if (path.empty() || std::ofstream(path) << content << std::flush)
    return {};
  return failure("cannot write " + path + ": " + last_error());
}

int profile(const Request &request) {
  // Find out now that a file cannot be written, and not after a long run.
  for (const std::string &path : {request.json, request.trace})
    if (const Result<> writable = write_output(path, ""); !writable)
      return fail(writable.error());

  const TemporaryFolder records;
  options::profile.set(records.path());
  select_platform();
  const int status = run_program(request.program);

  const Profile costs = Profile::read(records.path(), !request.trace.empty());
  costs.print_table(std::cerr);
  for (const Result<> &written :
       {write_output(request.json, costs.to_json()), write_output(request.trace, costs.to_trace())})
    if (!written)
      return fail(written.error());
  return status;
}

Action declare(CLI::App &command) {
  static Request request;
  add_device_option(command);
  command.add_option("--json", request.json, "Write the costs to this file too")->type_name("FILE");
  command.add_option("--trace", request.trace, "Write a timeline of queues, transfers and harts, for Perfetto")
      ->type_name("FILE");
  add_program_arguments(command, request.program);
  return [] { return profile(request); };
}

const Subcommand prof("prof", "Run an OpenCL program as `run` does, then print on stderr what each kernel cost",
                      "rvx prof --json costs.json -- ./matmul", declare);

} // namespace
} // namespace rvx::tool
