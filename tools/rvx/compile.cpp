// rvx compile: the compiler's stages, with no device running.
#include "rvx/compiler/compiler.h"
#include "rvx/compiler/limits.h"
#include "rvx/compiler/native.h"
#include "rvx/compiler/target.h"
#include "rvx/support/files.h"
#include "rvx/support/log.h"
#include "rvx/support/options.h"
#include "rvx/support/text.h"
#include "subcommand.h"

#include <CLI/CLI.hpp>

namespace rvx::tool {
namespace {
namespace fs = std::filesystem;
using namespace compiler;
using VectorizeChoice = options::Choice<options::Vectorize>;

/// The local size along x of a kernel that has no reqd_work_group_size, unless --local-size is given.
constexpr uint64_t default_local_size = 64;
constexpr int largest_local_size = 1 << 16;

/// A product that --emit can ask for.
struct Stage {
  std::string_view name;                                              ///< for --emit
  std::string_view file;                                              ///< its usual name
  const std::string &(*of_kernel)(const KernelArtifacts &) = nullptr; ///< null for a product of the whole program
};

constexpr Stage stages[] = {
    {"binary", "program.bin"},
    {"program", "program.bc"},
    {"parallel", "parallel.bc", [](const KernelArtifacts &all) -> auto & { return all.parallel_bitcode; }},
    {"asm", "kernel.s", [](const KernelArtifacts &all) -> auto & { return all.assembly; }},
    {"object", "kernel.so.o", [](const KernelArtifacts &all) -> auto & { return all.object; }},
    {"so", "kernel.so", [](const KernelArtifacts &all) -> auto & { return all.code.elf; }}};

VectorizeMode vectorize_mode() {
  switch (options::vectorize()) {
  case options::Vectorize::Auto:
    return VectorizeMode::Auto;
  case options::Vectorize::Loop:
    return VectorizeMode::Loop;
  case options::Vectorize::Off:
    break;
  }
  return VectorizeMode::Off;
}

struct Settings {
  std::string input, output, emit, kernel, options;
  std::vector<std::string> macros, include_folders;
  std::vector<std::string> local_sizes; ///< one for each --local-size
  bool native = false, remarks = false, check = false, debug = false;
};

template <typename T>
Result<T> with_log(Outcome<T> outcome, const std::string &what) {
  if (outcome)
    return std::move(*outcome);
  std::cerr << outcome.error().log;
  return failure("cannot compile " + what);
}

/// A build option with its value in quotes, as clBuildProgram takes it.
std::string option(const char *flag, const std::string &value) {
  std::string text = std::string(" ") + flag + " \"";
  for (const char c : value)
    text += c == '"' ? std::string("\\\"") : std::string{c};
  return text + '"';
}

Result<Program> read_program(const Target &target, const Settings &settings) {
  std::string options = settings.options + (settings.debug ? " -g" : "");
  for (const std::string &macro : settings.macros)
    options += option("-D", macro);
  options += option("-I", fs::absolute(settings.input).parent_path());
  for (const std::string &folder : settings.include_folders)
    options += option("-I", folder);

  return read_file(settings.input, limits::binary_bytes).and_then([&](const std::string &bytes) {
    const fs::path extension = fs::path(settings.input).extension();
    if (extension == ".spv" || inspect_spirv(bytes))
      return with_log(compile_spirv(target, bytes, options, {}, ProgramKind::Executable), settings.input);
    if (extension == ".bin" || extension == ".bc" || inspect_binary(bytes))
      return with_log(load_binary(target, bytes), settings.input);
    return with_log(compile_source(target, bytes, options, {}, ProgramKind::Executable, settings.input),
                    settings.input);
  });
}

/// The dimensions that are left out have one work-item.
Result<Size3> local_size_of(std::string_view text) {
  Size3 size{1, 1, 1};
  const std::vector<std::string_view> given = split_list(text);
  if (given.empty() || given.size() > size.size())
    return failure("--local-size has 1 to 3 dimensions, and only --native takes several sizes");
  for (size_t index = 0; index < given.size(); ++index)
    if (!CLI::detail::lexical_cast(std::string(given[index]), size[index]) || size[index] == 0 ||
        size[index] > largest_local_size)
      return failure("--local-size: " + quote(given[index]) + " is not in the range 1 to " +
                     std::to_string(largest_local_size));
  return size;
}

Result<KernelArtifacts> build(const Target &target, const Program &program, const KernelInfo &kernel,
                              const Settings &settings) {
  Variant variant{.local_size =
                      kernel.required_local_size[0] != 0 ? kernel.required_local_size : Size3{default_local_size, 1, 1},
                  .vectorize = vectorize_mode(),
                  .check = settings.check,
                  .debug = settings.debug};
  if (!settings.local_sizes.empty()) {
    // Without --native, `-l 16 -l 8` is one size, as `-l 16,8` is.
    const Result<Size3> size = local_size_of(CLI::detail::join(settings.local_sizes));
    if (!size)
      return failure(size.error());
    variant.local_size = *size;
    if (kernel.required_local_size[0] != 0 && variant.local_size != kernel.required_local_size)
      return failure("--local-size differs from the reqd_work_group_size of " + kernel.name);
  }
  auto built = with_log(build_kernel_artifacts(target, program, kernel.name, variant), "the kernel " + kernel.name);
  if (built && settings.remarks)
    std::cerr << kernel.name << ": " << built->code.remark << "\n";
  return built;
}

/// The kernel that --kernel names, or all of them.
Result<std::vector<KernelInfo>> choose_kernels(const Program &program, const Settings &settings, bool only_one) {
  std::vector<KernelInfo> chosen;
  std::string names;
  for (const KernelInfo &kernel : program.kernels) {
    names += (names.empty() ? "" : ", ") + kernel.name;
    if (settings.kernel.empty() || settings.kernel == kernel.name)
      chosen.push_back(kernel);
  }
  if (chosen.size() == 1 || (!only_one && settings.kernel.empty()))
    return chosen;
  return failure(settings.input + (names.empty() ? " has no kernel" : ": give --kernel one of " + names));
}

/// The stage that --emit names, or else the one that the output's name suggests.
const Stage &choose_stage(const Settings &settings) {
  const fs::path output = settings.output;
  if (const Stage *named = std::ranges::find(stages, settings.emit, &Stage::name); named != std::end(stages))
    return *named;
  for (const Stage &stage : stages)
    if (settings.output.ends_with(stage.file))
      return stage;
  for (const Stage &stage : stages)
    if (output.extension() == fs::path(stage.file).extension())
      return stage;
  return stages[0];
}

Result<> write(const fs::path &path, std::string_view bytes) {
  if (path == "-")
    return write_all(STDOUT_FILENO, bytes);
  std::error_code ignored;
  // Renaming a new file into place would replace a device such as /dev/null.
  if (fs::is_other(fs::status(path, ignored)))
    return std::ofstream(path) << bytes << std::flush ? Result<>() : failure("cannot write " + path.string());
  return replace_file(path, bytes);
}

std::string of_program(const Stage &stage, const Program &program) {
  return stage.name == "binary" ? save_binary(program) : program.bitcode;
}

Result<> emit_all(const Target &target, const Program &program, std::span<const KernelInfo> kernels,
                  const Settings &settings) {
  const fs::path folder = settings.output.empty() ? "." : settings.output;
  const auto write_in = [](const fs::path &place, const Stage &stage, std::string_view bytes) {
    std::error_code ignored;
    fs::create_directories(place, ignored);
    return write(place / stage.file, bytes);
  };
  Result<> written;
  for (const Stage &stage : stages)
    if (written && !stage.of_kernel)
      written = write_in(folder, stage, of_program(stage, program));
  for (const KernelInfo &kernel : kernels)
    written = written.and_then([&] { return build(target, program, kernel, settings); })
                  .and_then([&](const KernelArtifacts &built) {
                    Result<> outcome;
                    for (const Stage &stage : stages)
                      if (outcome && stage.of_kernel)
                        outcome = write_in(folder / fs::path(kernel.name).filename(), stage, stage.of_kernel(built));
                    return outcome;
                  });
  return written;
}

Result<> emit(const Target &target, const Program &program, const Settings &settings) {
  std::cerr << program.log;
  const Stage &stage = choose_stage(settings);
  const auto kernels = choose_kernels(program, settings, stage.of_kernel && settings.emit != "all");
  if (!kernels)
    return failure(kernels.error());
  if (settings.emit == "all")
    return emit_all(target, program, *kernels, settings);

  const fs::path output = !settings.output.empty() ? settings.output : stage.name == "asm" ? "-" : stage.file;
  if (stage.of_kernel)
    return build(target, program, kernels->front(), settings).and_then([&](const KernelArtifacts &built) {
      return write(output, stage.of_kernel(built));
    });
  if (settings.remarks)
    for (const KernelInfo &kernel : *kernels)
      if (const auto built = build(target, program, kernel, settings); !built)
        return failure(built.error());
  if (settings.remarks && settings.output.empty() && settings.emit.empty())
    return {};
  return write(output, of_program(stage, program));
}

Result<> emit_native(const description::Device &device, const Program &program, const Settings &settings) {
  std::cerr << program.log;
  std::vector<Size3> sizes;
  for (const std::string &given : settings.local_sizes) {
    const Result<Size3> size = local_size_of(given);
    if (!size)
      return failure(size.error());
    if (const uint64_t items = (*size)[0] * (*size)[1] * (*size)[2]; items > device.max_work_group_size)
      return failure("--local-size has " + std::to_string(items) + " work-items, and the device's largest group has " +
                     std::to_string(device.max_work_group_size));
    sizes.push_back(*size);
  }
  if (sizes.empty())
    sizes.push_back({std::min<uint64_t>(default_local_size, device.max_work_group_size), 1, 1});
  // The emulated device goes without the extensions that QEMU lacks. The binary must also run on the part, which has
  // them.
  std::string on_silicon = device.isa.text;
  for (const std::string &name : device.isa.not_in_qemu)
    on_silicon += "_" + name;
  std::vector<IsaExtensions> extensions;
  for (const description::Isa &isa : {device.isa, description::parse_isa(on_silicon).value_or(device.isa)})
    extensions.emplace_back(isa.extensions.begin(), isa.extensions.end());
  return with_log(make_native_binary(target_for(device), extensions, program, sizes, vectorize_mode()), settings.input)
      .and_then([&](const std::string &binary) {
        return write(settings.output.empty() ? stages[0].file : settings.output, binary);
      });
}

int compile(const Settings &settings) {
  const Result<> done = description::load_from_environment().and_then([&](const auto &devices) {
    for (const std::string &warning : devices.front().warnings)
      RVX_LOG(Warning, warning);
    const Target target = target_for(devices.front());
    return read_program(target, settings).and_then([&](const Program &program) {
      return settings.native ? emit_native(devices.front(), program, settings) : emit(target, program, settings);
    });
  });
  return done ? 0 : fail(done.error());
}

Action declare(CLI::App &command) {
  static Settings settings;
  std::vector<std::string> products{"all"};
  for (const Stage &stage : stages)
    products.emplace_back(stage.name);
  command.add_option("FILE", settings.input, "OpenCL C, SPIR-V, LLVM bitcode or a program binary")->required();
  command.add_option("-o,--output", settings.output, "The file to write, - for stdout; a folder with --emit all");
  command.add_option("-e,--emit", settings.emit, "What to write; by default, what the output's name suggests")
      ->check(CLI::IsMember(products));
  command.add_option("-k,--kernel", settings.kernel, "The kernel, if the file has several");
  command
      .add_option("-l,--local-size", settings.local_sizes,
                  "X[,Y[,Z]] to build the kernel for; 64 by default. --native takes several")
      ->allow_extra_args(false);
  command.add_option("--options", settings.options, "As for clBuildProgram, such as --options=-cl-std=CL3.0");
  command.add_option("-D", settings.macros, "Define a macro")->allow_extra_args(false);
  command.add_option("-I", settings.include_folders, "Look for headers in a folder")->allow_extra_args(false);
  command
      .add_option_function<std::string>(
          "--vectorize", [](const std::string &mode) { options::vectorize.set(mode); },
          "How to vectorise, in place of RVX_VECTORIZE; " + VectorizeChoice::allowed())
      ->check([](const std::string &mode) {
        return VectorizeChoice::parse(mode) ? "" : "it must be " + VectorizeChoice::allowed();
      });
  command.add_flag("--remarks", settings.remarks, "Say what the vectoriser did with each kernel, and why");
  command.add_flag("--check", settings.check, "Add exact bounds checks");
  command.add_flag("-g,--debug", settings.debug, "Do not optimise, and keep variables for a debugger");
  command.add_flag("--native", settings.native, "Write a program binary with machine code, which needs no compiler")
      ->excludes("--emit", "--kernel", "--remarks", "--check", "--debug");
  add_device_option(command);
  return [] { return compile(settings); };
}

const Subcommand subcommand("compile",
                            "Compile kernels to bitcode, assembly, kernel.so or a program binary, with no device",
                            "rvx compile kernels.cl --kernel saxpy --local-size 256 --remarks -o saxpy.s", declare);

} // namespace
} // namespace rvx::tool
