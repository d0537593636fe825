// The lines that fault reports and profiles show.
#include "embed/stages.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>

namespace rvx::offload {
using namespace llvm;
namespace fs = std::filesystem;
namespace {

bool is_in(const fs::path &file, const fs::path &folder) {
  std::error_code ignored;
  const fs::path way = fs::relative(file, folder, ignored);
  return !way.empty() && *way.begin() != "..";
}

} // namespace

fs::path file_of(const DILocation &location) {
  return fs::path(location.getDirectory().str()) / location.getFilename().str();
}

void show_user_lines(Module &module, const Folders &libraries) {
  DenseMap<const DIFile *, bool> known;
  const auto is_library = [&](const DILocation &location) {
    const auto [entry, is_new] = known.try_emplace(location.getFile());
    if (is_new)
      entry->second = any_of(libraries, [&](const fs::path &folder) { return is_in(file_of(location), folder); });
    return entry->second;
  };
  for (Function &function : module)
    for (Instruction &instruction : instructions(function)) {
      const DILocation *location = instruction.getDebugLoc().get();
      while (location && is_library(*location))
        location = location->getInlinedAt();
      if (location)
        instruction.setDebugLoc(location);
    }
}

} // namespace rvx::offload
