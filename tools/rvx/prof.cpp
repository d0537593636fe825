#include "profile/profile.h"
#include "program.h"
#include "rvx/support/files.h"
#include "rvx/support/options.h"
#include "subcommand.h"

#include <CLI/CLI.hpp>

namespace rvx::tool {
namespace {

struct Request {
  std::string json, trace, html;
  bool assembly = false, once = false;
  std::vector<std::string> program;
};

Result<> write_output(const std::string &path, const std::string &content) {
  if (path.empty() || std::ofstream(path) << content << std::flush)
    return {};
  return failure("cannot write " + path + ": " + last_error());
}

std::string command_line(const std::vector<std::string> &program) {
  std::string text;
  for (const std::string &word : program)
    text += (text.empty() ? "" : " ") + word;
  std::ranges::replace(text, '\n', ' ');
  return text;
}

/// A board has no timing model, so the program has to run again, with the same description under QEMU.
void run_under_model(const Request &request, const TemporaryFolder &records, Profile &costs) {
  std::cerr << "rvx: running the program again under QEMU for the model's cycles; --once leaves this out\n";
  const std::string settings = options::settings();
  options::settings.set(settings + (settings.empty() || settings.ends_with('\n') ? "" : "\n") + "backend=qemu");
  options::profile.set(records.path());
  if (const int status = run_program(request.program, Streams::OnlyErrors); status != 0)
    costs.why_uncounted = "the run under the model ended with status " + std::to_string(status);
  else
    add_modelled_costs(costs, read_records(records.path(), false));
}

int profile(const Request &request) {
  // Find out now that a file cannot be written, and not after a long run.
  for (const std::string &path : {request.json, request.trace, request.html})
    if (const Result<> writable = write_output(path, ""); !writable)
      return fail(writable.error());

  const TemporaryFolder records, modelled_records;
  options::profile.set(records.path());
  select_platform();
  const int status = run_program(request.program);

  Profile costs = read_records(records.path(), !request.trace.empty());
  if (has_measured_cycles(costs) && status == 0 && !request.once)
    run_under_model(request, modelled_records, costs);
  std::cerr << to_report(costs);
  const std::string page = request.html.empty() ? "" : to_page(costs, command_line(request.program));
  for (const Result<> &written : {write_output(request.json, to_json(costs, request.assembly)),
                                  write_output(request.trace, to_trace(costs)), write_output(request.html, page)})
    if (!written)
      return fail(written.error());
  return status;
}

Action declare(CLI::App &command) {
  static Request request;
  add_device_option(command);
  command.add_option("--json", request.json, "Write the costs to this file too, as `rvx diff` reads them")
      ->type_name("FILE");
  command.add_option("--trace", request.trace, "Write a timeline of queues, transfers and harts, for Perfetto")
      ->type_name("FILE");
  command.add_flag("--assembly", request.assembly, "Put the cost of every instruction in that file")->needs("--json");
  command.add_option("--html", request.html, "Write a page with a roofline, and source beside assembly")
      ->type_name("FILE");
  command.add_flag("--once", request.once, "On a board that measures cycles, do not run again for the model's");
  add_program_arguments(command, request.program);
  return [] { return profile(request); };
}

const Subcommand prof("prof", "Run an OpenCL program as `run` does, then print on stderr what each kernel cost",
                      "rvx prof --json costs.json -- ./matmul", declare);

} // namespace
} // namespace rvx::tool
