// Which QEMU to run.
#include "rvx/qemu/command.h"
#include "rvx/support/layout.h"
#include "rvx/support/programs.h"

namespace rvx::qemu {
namespace fs = std::filesystem;

fs::path bundled_program() { return layout::libexec() / "qemu/usr/bin" / program_name; }

Result<fs::path> choose_program() {
  if (const std::string chosen = options::qemu(); !chosen.empty()) {
    if (const auto found = find_program(fs::absolute(chosen)))
      return *found;
    return failure("RVX_QEMU names " + chosen + ", which is not a program; set it to the path of " + program_name +
                   ", or unset it");
  }
  for (const std::string &name : {bundled_program().string(), std::string(program_name)})
    if (const auto found = find_program(name))
      return *found;
  return failure(std::string(program_name) + " is not in PATH; install the package qemu-system-misc " +
                 "(qemu-system-riscv from Debian 13 on), or set RVX_QEMU to its path");
}

} // namespace rvx::qemu
