#pragma once

#include "wire/messages.h"

#include <llvm/Support/VirtualFileSystem.h>
#include <map>

namespace rvx::compiler {

/// The real file system, with a record of each file that was read, or looked for and not found. A cached program stays
/// valid while none of those changes.
class FileTracker : public llvm::vfs::ProxyFileSystem {
public:
  FileTracker() : ProxyFileSystem(llvm::vfs::getRealFileSystem()) {}

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine &path) override;
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine &path) override;

  /// Notes whether text that is compiled uses __DATE__ or __TIME__. Call it for text that does not come from the disk.
  void note_text(llvm::StringRef text);

  std::vector<Dependency> dependencies() const;
  bool depends_on_clock() const { return depends_on_clock_; }

private:
  std::map<std::string, std::string> digests_;
  bool depends_on_clock_ = false;
};

} // namespace rvx::compiler
