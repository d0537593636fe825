#include "codegen/source_files.h"

#include "ir/source_scopes.h"

#include <filesystem>

using namespace llvm;

namespace rvx::compiler {
namespace {

std::string normal(const std::filesystem::path &path) { return path.lexically_normal(); }

} // namespace

FileChecksums distinguish_files(Module &module) {
  FileChecksums checksums;
  for (DIScope *scope : scopes_with_files(module)) {
    const DIFile &file = *scope->getFile();
    if (!file.getChecksum())
      continue;
    const std::string checksum = file.getChecksum()->Value.str();
    const std::string path = normal(std::filesystem::path(file.getDirectory().str()) / file.getFilename().str());
    // The new file has no checksum, so that kernel.so is the same whatever line ends and comments its source has.
    if (checksums.try_emplace(path, checksum).first->second == checksum) {
      set_file(*scope, DIFile::get(module.getContext(), file.getFilename(), file.getDirectory()));
      continue;
    }
    const std::string moved = checksum + "/" + file.getFilename().str();
    checksums[normal(moved)] = checksum;
    set_file(*scope, DIFile::get(module.getContext(), moved, ""));
  }
  return checksums;
}

void identify_files(KernelCode &code, const FileChecksums &checksums) {
  for (std::string &file : code.files) {
    const auto found = checksums.find(normal(file));
    const std::string &checksum = code.checksums.emplace_back(found == checksums.end() ? "" : found->second);
    if (!checksum.empty() && file.starts_with(checksum + "/"))
      file.erase(0, checksum.size() + 1);
  }
}

} // namespace rvx::compiler
