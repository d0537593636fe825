#include "frontend/file_tracker.h"

#include "rvx/compiler/limits.h"
#include "wire/digest.h"

#include <llvm/Support/MemoryBuffer.h>

namespace rvx::compiler {
using namespace llvm;
namespace {

/// A copy of a file, so that Clang compiles the bytes that were digested even if the file changes meanwhile.
class Snapshot : public vfs::File {
public:
  Snapshot(const vfs::Status &status, std::unique_ptr<MemoryBuffer> bytes)
      : status_(vfs::Status::copyWithNewSize(status, bytes->getBufferSize())), bytes_(std::move(bytes)) {}

  ErrorOr<vfs::Status> status() override { return status_; }
  ErrorOr<std::unique_ptr<MemoryBuffer>> getBuffer(const Twine &name, int64_t, bool, bool) override {
    return MemoryBuffer::getMemBufferCopy(bytes_->getBuffer(), name);
  }
  std::error_code close() override { return {}; }

private:
  vfs::Status status_;
  std::unique_ptr<MemoryBuffer> bytes_;
};

} // namespace

ErrorOr<vfs::Status> FileTracker::status(const Twine &path) {
  ErrorOr<vfs::Status> found = ProxyFileSystem::status(path);
  if (!found)
    digests_.emplace(path.str(), "");
  return found;
}

ErrorOr<std::unique_ptr<vfs::File>> FileTracker::openFileForRead(const Twine &path) {
  const ErrorOr<vfs::Status> found = status(path);
  if (!found)
    return found.getError();
  // A pipe or a device might never end.
  if (!found->isRegularFile())
    return std::make_error_code(found->isDirectory() ? std::errc::is_a_directory : std::errc::not_supported);
  if (found->getSize() > limits::source_bytes)
    return std::make_error_code(std::errc::file_too_large);
  auto bytes = MemoryBuffer::getFile(path, false, false, true);
  if (!bytes)
    return bytes.getError();
  digests_[path.str()] = digest((*bytes)->getBuffer());
  note_text((*bytes)->getBuffer());
  return std::make_unique<Snapshot>(*found, std::move(*bytes));
}

void FileTracker::note_text(StringRef text) {
  depends_on_clock_ = depends_on_clock_ || text.contains("__DATE__") || text.contains("__TIME__");
}

std::vector<Dependency> FileTracker::dependencies() const {
  std::vector<Dependency> list;
  for (const auto &[path, content] : digests_)
    list.push_back({path, content});
  return list;
}

} // namespace rvx::compiler
