#include "debugger.h"

#include "options.h"
#include "rvx/compiler/compiler.h"
#include "rvx/support/files.h"

#include <fstream>
#include <thread>

namespace rvx::umd {
namespace fs = std::filesystem;

std::string name_for_source(std::string_view source) {
  if (options().debug_folder.empty())
    return compiler::default_source_name;
  const fs::path folder = fs::path(options().debug_folder) / std::to_string(std::hash<std::string_view>()(source));
  std::error_code ignored;
  fs::create_directory(folder, ignored);
  const fs::path file = folder / compiler::default_source_name;
  return replace_file(file, source) ? file.string() : compiler::default_source_name;
}

void announce_to_debugger(const LoadedKernel &kernel, size_t size, rvxContext context) {
  const fs::path folder = options().debug_folder;
  const std::string name = std::to_string(getpid()) + "-" + std::to_string(kernel.serial()) + ".so";
  const std::string &elf = kernel.code().elf;
  if (folder.empty() || !replace_file(folder / name, elf))
    return;
  std::ofstream(folder / "modules", std::ios::app) << kernel.base() << " " << size << " " << name << "\n";

  std::error_code ignored;
  while (fs::exists(folder / "starting", ignored))
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  // The debugger reads the list whenever the firmware is told of new code, so make that happen once more.
  if (rvxModule copy = nullptr; rvxModuleLoad(&copy, elf.data(), elf.size(), context) == RVX_SUCCESS)
    rvxModuleUnload(copy);
}

} // namespace rvx::umd
