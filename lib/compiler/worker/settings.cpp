#include "worker/settings.h"

#include "rvx/description/core_keys.h"
#include "rvx/support/text.h"

#include <CLI/CLI.hpp>

namespace rvx::compiler {
namespace {

/// Adds an option that takes NUMBER=VALUE, any number of times.
void add_facts_option(CLI::App &app, const std::string &name, ArgumentFact::Kind kind, ArgumentFacts &facts,
                      const std::string &meaning) {
  using Pairs = std::vector<std::pair<uint32_t, uint64_t>>;
  const auto add = [kind, &facts](const Pairs &pairs) {
    for (const auto &[argument, value] : pairs)
      facts.push_back({argument, kind, value});
  };
  app.add_option_function<Pairs>(name, add, meaning)->delimiter('=')->allow_extra_args(false);
}

} // namespace

std::optional<int> Settings::parse(CLI::App &app, int count, char **arguments) {
  constexpr int wrong_command_line = 2;
  const std::map<std::string, VectorizeMode> modes{
      {"auto", VectorizeMode::Auto}, {"loop", VectorizeMode::Loop}, {"off", VectorizeMode::Off}};
  std::vector<uint64_t> local_size;
  std::vector<uint32_t> disjoint, padded;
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
  app.add_option("--padded", padded, "The dimensions in which the grid is padded, as 0,1")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::Range(0, 2));
  app.add_option("--disjoint", disjoint, "The numbers of the arguments that overlap no other, as 0,2")
      ->delimiter(',')
      ->allow_extra_args(false);
  add_facts_option(app, "--value", ArgumentFact::Kind::Value, variant.facts, "An integer argument, as NUMBER=VALUE");
  add_facts_option(app, "--sampler", ArgumentFact::Kind::Sampler, variant.facts, "A sampler, as NUMBER=BITS");
  add_facts_option(app, "--format", ArgumentFact::Kind::ImageFormat, variant.facts,
                   "An image's channel type and order, as NUMBER=0x10DE10B5 for CL_FLOAT and CL_RGBA");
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
  for (const uint32_t dimension : padded)
    variant.padded[dimension] = true;
  for (const uint32_t argument : disjoint)
    variant.facts.push_back({argument, ArgumentFact::Kind::Disjoint});
  return std::nullopt;
}

} // namespace rvx::compiler
