#pragma once

#include "error.h"
#include "rvx/description/description.h"

namespace rvx::kmd {

/// A backend's table, checked so that calling it is safe.
class Backend {
public:
  /// The built-in backend, or the one in the library that the description names. Throws if that cannot be used.
  explicit Backend(const description::Device &description);

  const rvxBackend &table() const { return *table_; }

  /// Throws unless the table has the functions that these capabilities need.
  void check_capabilities(uint64_t capabilities) const;

  /// Calls a function of the table, and throws if it fails.
  template <typename Function, typename... Arguments>
  void call(Function rvxBackend::*function, Arguments... arguments) const {
    call_unless([](rvxStatus) { return false; }, function, arguments...);
  }

  /// As call(), but a status for which `is_answer` holds is no failure, and is returned.
  template <typename Function, typename... Arguments>
  rvxStatus call_unless(bool (*is_answer)(rvxStatus), Function rvxBackend::*function, Arguments... arguments) const {
    const uint64_t errors_before = errors_recorded();
    const rvxStatus status = (table_->*function)(arguments...);
    if (status != RVX_SUCCESS && !is_answer(status))
      throw_failure(status, errors_recorded() != errors_before);
    return status;
  }

  /// Throws an error that says which backend is at fault.
  [[noreturn]] void refuse(const std::string &problem, rvxStatus status = RVX_ERROR_NO_DEVICE) const;

private:
  const rvxBackend *load_library(const std::filesystem::path &path) const;
  [[noreturn]] void throw_failure(rvxStatus status, bool has_reason) const;

  std::string label_;
  const rvxBackend *table_ = nullptr;
};

} // namespace rvx::kmd
