#include "rvx/description/description.h"
#include "rvx/support/options.h"
#include "rvx/support/text.h"
#include "subcommand.h"

#include <CLI/CLI.hpp>

namespace rvx::tool {
namespace {

/// The words of the command line after "--".
std::vector<std::string> &program_arguments() {
  static std::vector<std::string> arguments;
  return arguments;
}

/// They follow those of an `rvx` that this one runs under.
void add_settings(const std::vector<std::string> &settings) {
  std::string lines = options::settings();
  for (const std::string &setting : settings) {
    if (trimmed(setting).empty() || trimmed(setting).find('\n') != std::string_view::npos)
      throw CLI::ValidationError("--set", "write KEY=VALUE on one line, such as vlen=512");
    lines += std::string(trimmed(setting)) + '\n';
  }
  options::settings.set(lines);
}

} // namespace

Subcommand::Subcommand(std::string name, std::string summary, std::string example, Action (*declare)(CLI::App &))
    : name(std::move(name)), summary(std::move(summary)), example(std::move(example)), declare(declare) {
  all().push_back(this);
}

std::vector<const Subcommand *> &Subcommand::all() {
  static std::vector<const Subcommand *> subcommands;
  return subcommands;
}

int fail(const std::string &message) {
  std::cerr << "rvx: " << message << "\n";
  return exit_failure;
}

void add_device_option(CLI::App &command) {
  command
      .add_option_function<std::string>(
          "-d,--device", [](const std::string &device) { options::device.set(device); },
          "A preset or a description file, in place of RVX_DEVICE")
      ->type_name("DEVICE");
  command
      .add_option_function<std::vector<std::string>>(
          "--set", add_settings, "Override a key of the description, as in vlen=512 or l1.size=16K; may be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
}

void add_program_arguments(CLI::App &command, std::vector<std::string> &program) {
  // CLI11 would reinterpret some arguments, such as "[a,b]". So `run` below hides all but the first from it, and the
  // values come straight from argv.
  command
      .add_option_function<std::string>(
          "CMD",
          [&program](const std::string &only) {
            program = program_arguments().empty() ? std::vector{only} : program_arguments();
          },
          "After --: the program to run, and its arguments")
      ->required();
}

namespace {

int run(int argc, char **argv) {
  CLI::App app("OpenCL on a RISC-V accelerator.", "rvx");
  app.set_version_flag("--version", "pocl-rvx " RVX_VERSION);
  app.require_subcommand(1);
  app.footer("Example:\n  rvx run -- clinfo\n\nEach subcommand has its own --help.");

  std::ranges::sort(Subcommand::all(), {}, &Subcommand::name);
  std::map<const CLI::App *, Action> actions;
  for (const Subcommand *subcommand : Subcommand::all()) {
    CLI::App *command = app.add_subcommand(subcommand->name, subcommand->summary);
    command->footer("Example:\n  " + subcommand->example);
    actions[command] = subcommand->declare(*command);
  }

  std::vector<std::string> own(argv + 1, argv + argc);
  if (const auto dashes = std::ranges::find(own, "--"); dashes != own.end()) {
    program_arguments().assign(dashes + 1, own.end());
    own.erase(dashes + (program_arguments().empty() ? 0 : 2), own.end());
  }
  try {
    app.parse(std::vector(own.rbegin(), own.rend())); // CLI11 takes a vector in reverse
  } catch (const CLI::ParseError &error) {
    if (argc == 1)
      std::cerr << app.help();
    return app.exit(error) == 0 ? 0 : exit_usage;
  }
  if (const Result<> valid = options::validate(); !valid)
    return fail(valid.error());
  // A program that finds no device may well hide the reason, so a wrong setting stops here.
  if (!options::settings().empty())
    if (const auto devices = description::load_from_environment(); !devices)
      return fail(devices.error());
  return actions.at(app.get_subcommands().front())();
}

} // namespace
} // namespace rvx::tool

int main(int argc, char **argv) {
  try {
    return rvx::tool::run(argc, argv);
  } catch (const std::exception &error) {
    return rvx::tool::fail(error.what());
  }
}
