// What `rvx debug` needs from the driver, which it gets through files in a folder.
#include "observe/observers.h"

#include "rvx/support/files.h"
#include "rvx/support/options.h"

#include <fstream>
#include <thread>
#include <unistd.h>

namespace rvx::umd {
namespace fs = std::filesystem;
namespace {

constexpr std::chrono::milliseconds start_poll_interval{10};

class DebuggerLink final : public Observer {
public:
  explicit DebuggerLink(fs::path folder) : folder_(std::move(folder)) {}

  /// The debugger can show only a source that is in a file.
  void compiling(std::string_view source, std::string &file_name) override {
    const fs::path folder = folder_ / std::to_string(std::hash<std::string_view>()(source));
    std::error_code ignored;
    fs::create_directory(folder, ignored);
    if (const fs::path file = folder / file_name; replace_file(file, source))
      file_name = file.string();
  }

  /// Has the debugger read the kernel's symbols before the kernel runs. The first call waits for it to start.
  void kernel_loaded(const std::shared_ptr<const LoadedKernel> &kernel) override {
    const std::string name = std::to_string(getpid()) + "-" + std::to_string(kernel->serial()) + ".so";
    const std::string &elf = kernel->code().elf;
    if (!replace_file(folder_ / name, elf))
      return;
    std::ofstream(folder_ / "modules", std::ios::app) << kernel->base() << " " << kernel->size() << " " << name << "\n";

    std::error_code ignored;
    while (fs::exists(folder_ / "starting", ignored))
      std::this_thread::sleep_for(start_poll_interval);
    // The debugger reads the list whenever the firmware is told of new code, so make that happen once more.
    if (rvxModule copy = nullptr;
        rvxModuleLoad(&copy, elf.data(), elf.size(), kernel->space().kmd().get()) == RVX_SUCCESS)
      rvxModuleUnload(copy);
  }

private:
  const fs::path folder_;
};

} // namespace

std::unique_ptr<Observer> make_debugger_link() {
  const std::string folder = options::debug_folder();
  return folder.empty() ? nullptr : std::make_unique<DebuggerLink>(folder);
}

} // namespace rvx::umd
