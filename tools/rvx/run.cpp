#include "endpoint.h"
#include "error_summary.h"
#include "program.h"
#include "rvx/support/options.h"
#include "subcommand.h"

#include <CLI/CLI.hpp>
#include <iostream>
#include <optional>

namespace rvx::tool {
namespace {

/// A name may stand for several addresses, and the remote driver would try only the first.
Result<Endpoint> find_server(const std::string &name) {
  const auto candidates = Endpoint::resolve(name);
  if (!candidates)
    return failure(candidates.error());
  Result<> reachable;
  for (const Endpoint &candidate : *candidates)
    if ((reachable = candidate.check_reachable()))
      return candidate;
  return failure(reachable.error() + "; start one with `rvx serve`");
}

Result<> select_remote_devices(const std::vector<std::string> &remotes) {
  std::string drivers;
  for (size_t i = 0; i < remotes.size(); ++i) {
    const size_t slash = remotes[i].find('/');
    const std::string device = slash == std::string::npos ? "0" : remotes[i].substr(slash + 1);
    if (device.empty() || device.find_first_not_of("0123456789") != std::string::npos)
      return failure(remotes[i] + ": what follows the slash must be the number of a device, from 0");
    const Result<Endpoint> server = find_server(remotes[i].substr(0, slash));
    if (!server)
      return failure(server.error());
    const std::string parameters = server->host() + ":" + std::to_string(server->port()) + "/" + device;
    setenv(("POCL_REMOTE" + std::to_string(i) + "_PARAMETERS").c_str(), parameters.c_str(), 1);
    drivers += i == 0 ? "remote" : " remote";
  }
  if (!drivers.empty())
    options::pocl_devices.set(drivers);
  return {};
}

/// Programs that never look at their events go on with stale data after a fault, and end as if all were well.
int run_and_summarize(const std::vector<std::string> &program, std::optional<int> error_status) {
  int wait_status = 0;
  {
    const ErrorSummary errors;
    if (error_status)
      errors.require_file();
    wait_status = wait_for_program(program, Streams::ForProgramAlone);
    const std::string summary = errors.collect();
    std::cerr << summary;
    if (error_status)
      return summary.empty() ? shell_status(wait_status) : *error_status;
  }
  return end_like(wait_status);
}

Action declare(CLI::App &command) {
  static bool check = false, verify = false;
  static std::optional<int> error_status;
  static std::vector<std::string> remotes, program;
  add_device_option(command);
  command.add_flag("--check", check,
                   "Report out-of-bounds, misaligned and read-only accesses, races on local memory, and barriers "
                   "that only some items reach");
  command.add_flag("--verify", verify, "Run each launch as plain scalar code too, and report any difference in memory");
  command.add_option("--error-exitcode", error_status, "Exit with N if a kernel failed or --verify found a difference")
      ->type_name("N")
      ->check(CLI::Range(0, 255));
  command
      .add_option_function<std::string>(
          "--event-times",
          [](const std::string &source) {
            options::event_times.set(source);
            if (const Result<> valid = options::validate(); !valid)
              throw CLI::ValidationError("--event-times", valid.error());
          },
          "`model` takes the profiling times of events from the timing model, for auto-tuners; the default is `host`")
      ->type_name("SOURCE");
  command.add_option("-r,--remote", remotes, "Use a device of `rvx serve` in place of a local one; may be repeated")
      ->type_name("HOST[:PORT][/N]")
      ->allow_extra_args(false)
      ->excludes("--device", "--set", "--check", "--verify", "--error-exitcode", "--event-times");
  add_program_arguments(command, program);
  return [] {
    if (const Result<> selected = select_remote_devices(remotes); !selected)
      return fail(selected.error());
    select_platform();
    if (check)
      options::check.set("1");
    if (verify)
      options::verify.set("1");
    return run_and_summarize(program, error_status);
  };
}

const Subcommand run("run", "Run an OpenCL program with this platform as the only one; ends with its exit status",
                     "rvx run --check -- ./vecadd 1024", declare);

} // namespace
} // namespace rvx::tool
