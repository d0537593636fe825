#include "worker/settings.h"

#include "rvx/description/core_keys.h"
#include "rvx/support/text.h"

#include <CLI/CLI.hpp>

namespace rvx::compiler {

std::optional<int> Settings::parse(CLI::App &app, int count, char **arguments) {
  constexpr int wrong_command_line = 2;
  const std::map<std::string, VectorizeMode> modes{
      {"auto", VectorizeMode::Auto}, {"loop", VectorizeMode::Loop}, {"off", VectorizeMode::Off}};
  std::vector<uint64_t> local_size;
  std::string mode = "auto";
  app.add_option("--local", local_size, "The local size, as X[,Y[,Z]]; 1 by default")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::Range(1, UINT16_MAX));
  app.add_option("--options", options, "As for clBuildProgram");
  app.add_option("--vectorize", mode, "As RVX_VECTORIZE")->transform(CLI::IsMember(modes, CLI::ignore_case));
  app.add_flag("--check", variant.check, "Add exact checks");
  app.add_flag("--debug", variant.debug, "Do not optimise, and keep variables for a debugger");
  app.add_flag("!--any-offset", variant.zero_offset, "Allow a global offset and non-uniform groups");
  app.add_flag("!--large-grid", variant.small_grid, "Allow global ids of more than 31 bits");
  app.add_option("--isa", target.isa, "The device's ISA")->transform(lower_case)->capture_default_str();
  app.add_option("--abi", target.abi, "Its ABI")->capture_default_str();
  app.add_option("--vlen", target.vlen, "Its VLEN in bits; 0 without a vector unit")->capture_default_str();
  app.add_option("--cpu", target.cpu, "The processor to tune for")->transform(lower_case);
  app.add_option("--timing", target.timing, "Lines of a description that change its costs, such as 'issue_width = 1'");
  app.add_option("--stack", target.stack_bytes, "The bytes of a hart's stack")->capture_default_str();
  app.add_option("--max-buffer", target.max_buffer_bytes, "The bytes of the largest buffer")->capture_default_str();
  try {
    app.parse(count, arguments);
    if (local_size.size() > variant.local_size.size())
      throw CLI::ValidationError("--local", "a local size has at most three numbers");
    if (const auto timing = description::timing_with_keys(target.cpu, target.timing); !timing)
      throw CLI::ValidationError("--timing", timing.error());
  } catch (const CLI::ParseError &error) {
    return app.exit(error) == 0 ? 0 : wrong_command_line;
  }
  std::ranges::copy(local_size, variant.local_size.begin());
  variant.vectorize = modes.at(mode);
  return std::nullopt;
}

} // namespace rvx::compiler
