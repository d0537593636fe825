// What `rvx run` reads when the program has ended. Each of its processes adds a line to the file RVX_ERROR_FILE for
// each error, at once, so that a crash loses nothing. tools/rvx/error_summary.cpp counts the equal lines.
#include "observe/observers.h"

#include "rvx/support/files.h"
#include "rvx/support/log.h"
#include "rvx/support/unique_fd.h"

#include <algorithm>
#include <fcntl.h>
#include <sys/stat.h>

namespace rvx::umd {
namespace {

const std::string &error_file() {
  static const auto &path = *new std::string(options::error_file());
  return path;
}

class FailureCounter final : public Observer {
public:
  bool kernel_failed(const std::string &failure) override {
    if (!record_error(failure)) // it will not be in the summary
      return false;
    const Lock lock(mutex_);
    const uint64_t count = ++counts_[failure];
    if (count == 2)
      RVX_LOG(Error, failure, "; from now on such failures are only counted");
    return count > 1;
  }

private:
  Mutex mutex_;
  std::map<std::string, uint64_t> counts_ GUARDED_BY(mutex_);
};

} // namespace

bool record_error(std::string text) {
  if (error_file().empty())
    return false;
  std::ranges::replace(text, '\n', ' ');
  const UniqueFd file(
      ::open(error_file().c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR));
  return file && write_all(file.get(), text + '\n');
}

std::unique_ptr<Observer> make_failure_counter() {
  return error_file().empty() ? nullptr : std::make_unique<FailureCounter>();
}

} // namespace rvx::umd
