#include "observe/observers.h"

#include "rvx/support/options.h"

#include <fstream>

namespace rvx::umd {
namespace {

const std::string &error_file() {
  static const auto &path = *new std::string(options::error_file());
  return path;
}

class ErrorMarker final : public Observer {
public:
  void kernel_failed() override { mark_error(); }
};

} // namespace

void mark_error() {
  if (!error_file().empty())
    std::ofstream(error_file(), std::ios::app).flush();
}

std::unique_ptr<Observer> make_error_marker() {
  return error_file().empty() ? nullptr : std::make_unique<ErrorMarker>();
}

} // namespace rvx::umd
