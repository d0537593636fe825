#include "rvx/support/files.h"

#include "rvx/support/unique_fd.h"

#include <atomic>
#include <cerrno>
#include <fcntl.h>

namespace rvx {

std::string last_error() { return std::generic_category().message(errno); }

Result<> write_all(int fd, std::string_view content) {
  while (!content.empty()) {
    const ssize_t written = ::write(fd, content.data(), content.size());
    if (written < 0 && errno != EINTR)
      return failure(last_error());
    if (written > 0)
      content.remove_prefix(written);
  }
  return {};
}

Result<std::string> read_all(int fd, size_t limit) {
  std::string content;
  constexpr size_t block_bytes = 16 << 10;
  char block[block_bytes];
  for (ssize_t count; (count = ::read(fd, block, sizeof block)) != 0;) {
    if (count < 0 && errno != EINTR)
      return failure(last_error());
    if (count > 0)
      content.append(block, count);
    if (content.size() > limit)
      return failure("larger than the limit of " + std::to_string(limit) + " bytes");
  }
  return content;
}

Result<std::string> read_file(const std::filesystem::path &path, size_t limit) {
  const UniqueFd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  Result<std::string> content = file ? read_all(file.get(), limit) : failure(last_error());
  if (!content)
    return failure("cannot read " + path.string() + ": " + content.error());
  return content;
}

Result<> replace_file(const std::filesystem::path &path, std::string_view content) {
  static std::atomic<unsigned> serial;
  const std::string temporary = path.string() + ".tmp" + std::to_string(::gettid()) + "-" + std::to_string(++serial);
  const UniqueFd file(::open(temporary.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  Result<> outcome = file ? write_all(file.get(), content) : failure(last_error());
  if (outcome && ::rename(temporary.c_str(), path.c_str()) != 0)
    outcome = failure(last_error());
  if (outcome)
    return {};
  ::unlink(temporary.c_str());
  return failure("cannot write " + path.string() + ": " + outcome.error());
}

} // namespace rvx
