// The launches that went wrong in a program and in all the processes that it started.
#pragma once

#include <filesystem>
#include <string>

namespace rvx::tool {

class ErrorSummary {
public:
  /// Has the drivers of later programs record their errors for this object.
  ErrorSummary();
  ErrorSummary(const ErrorSummary &) = delete;
  ~ErrorSummary();

  /// Throws unless errors can be recorded. Without this call, nothing is written before the first error.
  void require_file() const;

  /// A line for each kind of error, with its count, and then one with the total. Empty if there was none. An `rvx run`
  /// that runs this one is told of the errors too.
  std::string collect() const;

private:
  const std::string outer_file_;
  std::filesystem::path file_;
};

} // namespace rvx::tool
