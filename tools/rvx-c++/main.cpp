// rvx-c++: clang++, with each translation unit's kernels compiled for the device and embedded in its object.
// A source becomes bitcode for the host; if that launches kernels, bitcode for riscv64 too; and Clang then finishes the
// user's command from the joined bitcode.
#include "child.h"
#include "command_line.h"
#include "embed/embed.h"
#include "rvx/support/files.h"
#include "rvx/support/layout.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/Signals.h>

#include <iostream>
#include <unistd.h>

namespace rvx::driver {
namespace {

namespace fs = std::filesystem;

constexpr const char *clang_name = "clang++-22";
constexpr size_t largest_source = size_t{1} << 30;
constexpr const char *device_headers = "/usr/riscv64-linux-gnu/include";

Arguments operator+(Arguments first, const Arguments &second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// For both compiles. Clang gives lambdas stable names only in SYCL's host mode, so that is turned on. Its macros are
/// undefined again, or libraries would take this for a SYCL compiler.
Arguments offload_flags() {
  const fs::path files = layout::share() / "c++";
  return {"--start-no-unused-arguments",
          "-I",
          files / "overlay",
          "-isystem",
          files / "include",
          "-D__RVX_OFFLOAD__",
          "-Xclang",
          "-fsycl-is-host",
          "-USYCL_LANGUAGE_VERSION",
          "-UCL_SYCL_LANGUAGE_VERSION",
          "--end-no-unused-arguments"};
}

Arguments bitcode_flags(const Source &source, const fs::path &output) {
  return {"-Qunused-arguments", "-c", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o", output, "-x", "c++",
          source.path};
}

/// These come before the user's flags. Kernels are always optimised, and always have the lines for a fault report.
Arguments device_flags() {
  return {"--target=riscv64-linux-gnu",
          "-march=rv64gc",
          "-mabi=lp64d",
          "-D__RVX_DEVICE__",
          "-O2",
          "-gline-tables-only",
          "-w",
          std::is_signed_v<char> ? "-fsigned-char" : "-funsigned-char",
          "-fno-math-errno",
          "-fcomplex-arithmetic=improved",
          "-fno-stack-protector",
          "-Xclang",
          "-fconvergent-functions"};
}

/// These come after them. Libraries' headers that differ by architecture are installed only for the host.
Arguments late_device_flags() {
  return {"-U_FORTIFY_SOURCE", "-idirafter", "/usr/include", "-idirafter",
          std::string("/usr/include/") + RVX_HOST_MULTIARCH};
}

Arguments link_flags() {
  const fs::path folder = layout::private_libraries();
  return {"--start-no-unused-arguments",
          "-L",
          folder,
          "-Wl,--push-state,--as-needed,-Bdynamic",
          "-lrvx-offload",
          "-Wl,--pop-state",
          "-Xlinker",
          "-rpath",
          "-Xlinker",
          folder,
          "--end-no-unused-arguments"};
}

/// Empty for a pipe, which Clang would find drained.
std::string text_of(const Source &source) {
  return llvm::sys::fs::is_regular_file(source.path) ? read_file(source.path, largest_source).value_or("") : "";
}

/// The macros expand to nothing, so only the text shows them. They cannot become an attribute, since programs also put
/// them where C++ allows none: between a lambda's captures and its parameters.
bool marks_device_functions(llvm::StringRef text) {
  return text.contains("KOKKOS_FUNCTION") || text.contains("KOKKOS_RELOCATABLE_FUNCTION");
}

/// A guess, which decides only when the compile for the device starts.
bool may_have_kernels(llvm::StringRef text) { return text.contains_insensitive("kokkos") || text.contains("offload"); }

/// Temporary files, removed also if a signal ends the process.
class Scratch {
public:
  Scratch() = default;
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;
  ~Scratch() {
    std::error_code ignored;
    for (const fs::path &folder : folders_)
      fs::remove_all(folder, ignored);
  }

  /// The file is named like `original`, since Clang names its outputs after its inputs.
  Result<fs::path> file(const fs::path &original, const char *extension) {
    llvm::SmallString<128> folder;
    if (const std::error_code error = llvm::sys::fs::createUniqueDirectory("rvx-c++", folder))
      return failure("error: cannot make a temporary folder: " + error.message() + "\n");
    const fs::path path = folders_.emplace_back(folder.c_str()) / original.filename().replace_extension(extension);
    llvm::sys::RemoveFileOnSignal(path.string());
    return path;
  }

private:
  std::vector<fs::path> folders_;
};

class Compiler {
public:
  Compiler(std::string clang, CommandLine command) : clang_(std::move(clang)), command_(std::move(command)) {}

  /// The error's text is empty if Clang has already printed its own.
  Result<> run(const Arguments &original) {
    if (command_.sources.empty())
      return finish(offload_flags() + original);
    for (const Source &source : command_.sources) {
      const Result<fs::path> bitcode = compile(source);
      if (!bitcode)
        return failure(bitcode.error());
      command_.finish[source.position] = "ir";
      command_.finish[source.position + 1] = *bitcode;
    }
    return finish(Arguments{"-Wno-unused-command-line-argument"} + command_.finish);
  }

private:
  Result<> clang(const Arguments &arguments) const { return Child(clang_, arguments, Child::Errors::Shown).wait(); }

  Result<> finish(const Arguments &arguments) const {
    if (command_.linking == Linking::Dynamic)
      return clang(arguments + link_flags());
    return clang(arguments).map_error([&](const std::string &error) {
      if (command_.linking == Linking::None)
        return error;
      return error + "note: a program that has kernels cannot be linked with -static, since it loads the device's "
                     "driver when it runs\n";
    });
  }

  offload::Folders libraries() const {
    offload::Folders folders{layout::share(), "/usr/include", "/usr/lib", device_headers};
    folders.insert(folders.end(), command_.system_folders.begin(), command_.system_folders.end());
    return folders;
  }

  Result<fs::path> compile(Source source) {
    return keep_standard_input(source)
        .and_then([&] { return scratch_.file(source.path, ".bc"); })
        .and_then([&](const fs::path &host) {
          return scratch_.file(source.path, ".bc")
              .and_then([&](const fs::path &device) { return compile(source, host, device); })
              .map([&] { return host; });
        });
  }

  /// Only the host's bitcode tells whether the device's is needed. Where that is likely, both are made at once.
  Result<> compile(const Source &source, const fs::path &host, const fs::path &device) const {
    const std::string text = text_of(source);
    const Arguments for_device =
        device_flags() + offload_flags() + command_.device + late_device_flags() + bitcode_flags(source, device);
    std::optional<Child> early;
    if (may_have_kernels(text))
      early.emplace(clang_, for_device, Child::Errors::Hidden);

    const auto compile_for_device = [&](bool quietly) {
      Result<> made = early ? early->wait() : Child(clang_, for_device, Child::Errors::Hidden).wait();
      if (!made && !quietly) // once more, for the user to read Clang's errors
        made = clang(for_device);
      return made.map([&] { return device; }).map_error([](const std::string &error) {
        return error + explain_device_failure();
      });
    };
    return clang(offload_flags() + command_.host + command_.side_outputs(source) + bitcode_flags(source, host))
        .and_then([&] {
          return offload::embed_kernels(host, libraries(), command_.exports_functions || marks_device_functions(text),
                                        compile_for_device);
        });
  }

  static std::string explain_device_failure() {
    std::error_code ignored;
    if (!fs::exists(fs::path(device_headers) / "c++", ignored))
      return "note: the device's compile needs the C++ headers for riscv64: install libstdc++-" +
             std::to_string(_GLIBCXX_RELEASE) + "-dev-riscv64-cross\n";
    return "note: those errors are from the compile for the device, which sees the whole file; hide code that needs "
           "the host's processor with #ifndef __RVX_DEVICE__\n";
  }

  /// Saves standard input in a file, since the source may be compiled twice.
  Result<> keep_standard_input(Source &source) {
    if (source.path != "-")
      return {};
    return scratch_.file("-", ".cpp").and_then([&](const fs::path &copy) {
      source.path = copy;
      command_.host.insert(command_.host.end(), {"-iquote", "."});
      command_.device.insert(command_.device.end(), {"-iquote", "."});
      return read_all(STDIN_FILENO, largest_source)
          .and_then([&](const std::string &text) { return replace_file(copy, text); })
          .map_error([](const std::string &error) { return "error: " + error + "\n"; });
    });
  }

  std::string clang_;
  CommandLine command_;
  Scratch scratch_;
};

Result<> run(std::span<const char *const> arguments) {
  const llvm::ErrorOr<std::string> clang = llvm::sys::findProgramByName(clang_name);
  if (!clang)
    return failure(std::string("error: ") + clang_name + " is not on PATH: install the package clang-22\n");
  return parse_command_line(arguments)
      .map_error([](const std::string &error) { return "error: " + error + "\n"; })
      .and_then([&](CommandLine command) {
        return Compiler(*clang, std::move(command)).run({arguments.begin(), arguments.end()});
      });
}

} // namespace
} // namespace rvx::driver

int main(int argc, char **argv) {
  const rvx::Result<> result = rvx::driver::run({argv + 1, argv + argc});
  if (result)
    return 0;
  const std::string &diagnostics = result.error();
  const bool has_place = !diagnostics.starts_with("error:") && !diagnostics.starts_with("note:");
  std::cerr << (has_place ? "" : "rvx-c++: ") << diagnostics;
  return 1;
}
